#include "analyzer/text/prefixes.h"

#include "analyzer/text/limits.h"
#include "corefile/base/map.h"
#include "corefile/base/unicode.h"

#include <ctype.h>
#include <stdio.h>
#include <time.h>

static const char digits[] = "0123456789";

static void add_to_source(struct goc_envelope *envelope, const char *start, const char *end)
{
    for (; start < end; start++)
        envelope->source = cf_hash_mix(envelope->source, (uint8_t)*start);
}

/* An empty line has lost the space after its prefix. */
static bool take_separator(const char **at)
{
    return goc_take(at, " ") || **at == '\0';
}

static void skip_fraction(const char **at)
{
    if (goc_take(at, "."))
        *at += strspn(*at, digits);
}

/* "host unit[pid]: " */
static bool take_syslog_tag(const char **line, bool needs_pid, struct goc_envelope *envelope)
{
    const char *at = *line + strcspn(*line, " ");
    if (!goc_take(&at, " "))
        return false;
    const char *unit = at;
    size_t length = strcspn(unit, " [:");
    uint64_t pid = 0;
    at += length;
    bool has_pid = goc_take(&at, "[") && goc_take_decimal(&at, &pid) && goc_take(&at, "]");
    if ((needs_pid && !has_pid) || !goc_take(&at, ":"))
        return false;
    add_to_source(envelope, *line, at);
    if (!take_separator(&at))
        return false;
    snprintf(envelope->program, sizeof envelope->program, "%.*s", (int)length, unit);
    goc_utf8_trim(envelope->program, sizeof envelope->program);
    envelope->pid = (int64_t)(pid & INT32_MAX);
    *line = at;
    return true;
}

/* "stderr F ", of a container runtime. */
static bool take_cri_tag(const char **line, struct goc_envelope *envelope)
{
    const char *at = *line;
    if (!goc_take(&at, "stderr ") && !goc_take(&at, "stdout "))
        return false;
    const char *tag = at;
    if ((!goc_take(&at, "F") && !goc_take(&at, "P")) || !take_separator(&at))
        return false;
    add_to_source(envelope, *line, tag);
    envelope->partial = *tag == 'P';
    *line = at;
    return true;
}

/* Of kubectl, Docker, CRI, GitHub Actions, rsyslog and `journalctl -o short-iso`. */
static bool take_timestamp(const char **line, struct goc_envelope *envelope)
{
    const char *at = *line;
    if (!goc_take_shape(&at, "9999-99-99T99:99:99"))
        return false;
    skip_fraction(&at);
    at += strspn(at, "Z+-:0123456789");
    size_t length = (size_t)(at - *line);
    if (length >= sizeof envelope->time || !take_separator(&at))
        return false;
    memcpy(envelope->time, *line, length);
    envelope->time[length] = '\0';
    if (!take_cri_tag(&at, envelope) && !take_syslog_tag(&at, true, envelope))
        goc_take(&at, "##[error]");
    *line = at;
    return true;
}

/* "Mar  1 03:00:00 host unit[pid]: " */
static bool take_syslog(const char **line, struct goc_envelope *envelope)
{
    const char *at = *line;
    uint64_t number;
    if (goc_take(&at, "<") && (!goc_take_decimal(&at, &number) || !goc_take(&at, ">")))
        return false;
    if (!isalpha((uint8_t)at[0]) || !isalpha((uint8_t)at[1]) || !isalpha((uint8_t)at[2]) || at[3] != ' ')
        return false;
    at += 4 + (at[4] == ' ');
    if (!goc_take_decimal(&at, &number) || !goc_take_shape(&at, " 99:99:99"))
        return false;
    skip_fraction(&at);
    if (!goc_take(&at, " ") || !take_syslog_tag(&at, false, envelope))
        return false;
    *line = at;
    return true;
}

/* "[pod/api-7d9/server] " */
static bool take_pod(const char **line, struct goc_envelope *envelope)
{
    const char *at = *line;
    if (!goc_take(&at, "[pod/"))
        return false;
    at += strcspn(at, "] ");
    const char *end = at;
    if (!goc_take(&at, "]") || !take_separator(&at))
        return false;
    add_to_source(envelope, *line, end);
    *line = at;
    return true;
}

/* "api-1  | ", of Docker Compose. */
static bool take_service(const char **line, struct goc_envelope *envelope)
{
    const char *end = strchr(*line, ' ');
    const char *at = end;
    if (end == NULL || end == *line)
        return false;
    while (*at == ' ')
        at++;
    if (!goc_take(&at, "|") || !take_separator(&at))
        return false;
    add_to_source(envelope, *line, end);
    *line = at;
    return true;
}

/* "job<TAB>step<TAB>" before a timestamp, of `gh run view --log`. */
static bool take_job(const char **line, struct goc_envelope *envelope)
{
    const char *step = strchr(*line, '\t');
    const char *end = step != NULL ? strchr(step + 1, '\t') : NULL;
    const char *at = end;
    if (end == NULL || !goc_take_shape(&at, "\t9999-99-99T"))
        return false;
    add_to_source(envelope, *line, step);
    *line = end + 1;
    return true;
}

static bool take_quote(const char **line, struct goc_envelope *envelope)
{
    (void)envelope;
    if (!goc_take(line, ">"))
        return false;
    goc_take(line, " ");
    return true;
}

/* rsyslog writes a tab as #011. */
static char *restore_tabs(char *line)
{
    size_t tabs = 0;
    while (cf_has_prefix(line + tabs * strlen("#011"), "#011"))
        tabs++;
    return memset(line + tabs * strlen("011"), '\t', tabs);
}

char *goc_strip_prefixes(char *line, struct goc_envelope *envelope)
{
    static bool (*const kinds[])(const char **, struct goc_envelope *) = {
        take_timestamp, take_syslog, take_pod, take_quote, take_service, take_job,
    };
    const char *at = line;
    for (size_t count = 0; count < GOC_MAX_PREFIXES && *at != '\t' && *at != '\0' && !envelope->partial; count++) {
        size_t kind = 0;
        while (kind < CF_COUNT(kinds) && !kinds[kind](&at, envelope))
            kind++;
        if (kind == CF_COUNT(kinds))
            break;
        /* So that a program's own timestamped lines are a source apart from its bare traceback. */
        envelope->source = cf_hash_mix(envelope->source, kind + 1);
    }
    line += at - line;
    return *line == '#' ? restore_tabs(line) : line;
}

int64_t goc_envelope_time(const struct goc_envelope *envelope)
{
    struct tm parts = { 0 };
    const char *zone = strptime(envelope->time, "%Y-%m-%dT%H:%M:%S", &parts);
    if (zone == NULL)
        return 0;
    skip_fraction(&zone);
    if (strptime(zone, "%z", &parts) == NULL)
        return 0;
    long offset = parts.tm_gmtoff;
    return timegm(&parts) - offset;
}

void goc_learn_prefix(struct goc_learnt_prefix *prefix, const char *line, const char *end)
{
    size_t length = (size_t)(end - line);
    while (length > 0 && goc_is_blank(line[length - 1]))
        length--;
    length = length < sizeof prefix->example ? length : 0;
    memcpy(prefix->example, line, length);
    prefix->example[length] = '\0';
}

char *goc_strip_learnt_prefix(const struct goc_learnt_prefix *prefix, char *line)
{
    const char *example = prefix->example;
    if (*example == '\0')
        return NULL;
    while (*example != '\0') {
        const char *run = goc_is_digit(*example) ? digits : *example == ' ' ? " " : NULL;
        size_t length = run != NULL ? strspn(line, run) : *line == *example;
        if (length == 0)
            return NULL;
        line += length;
        example += run != NULL ? strspn(example, run) : 1;
    }
    return line + goc_is_blank(*line);
}
