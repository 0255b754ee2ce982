#include "settings.h"

#include "quantity.h"

#include "analyzer/api/option.h"
#include "analyzer/api/overwrite.h"

#include <signal.h>
#include <strings.h>

static const char *text_or(const gocore_options *options, const char *name, const char *otherwise)
{
    const char *text = gocore_options_get(options, name);
    return text != NULL ? text : otherwise;
}

static enum cf_status read_conditions(const gocore_call *call, struct cf_error *error, struct settings *out)
{
    out->dumps_near_limit = (call->command->flags & GOCORE_STARTS_PROGRAM) != 0 &&
                            gocore_options_get(call->options, "no-limit-dump") == NULL;
    CF_EACH (setting, &call->options->settings) {
        if (strcmp(setting->option->shown.name, "when") != 0)
            continue;
        if (out->condition_count == MAX_CONDITIONS)
            return cf_fail(error, CF_USAGE, "--when can be given at most %d times", MAX_CONDITIONS);
        struct condition *condition = &out->conditions[out->condition_count++];
        CF_TRY(parse_condition(setting->value, error, condition));
        out->dumps_near_limit &= condition->metric != METRIC_RSS || !condition->of_limit;
    }
    return out->dumps_near_limit ? parse_condition("rss>90%", error, &out->conditions[out->condition_count++]) : CF_OK;
}

/* Not those that job control and ending the program depend on. */
static enum cf_status read_dump_signal(const char *text, struct cf_error *error, int *out)
{
    const struct {
        const char *name;
        int number;
    } signals[] = { { "RTMAX", SIGRTMAX }, { "RTMIN", SIGRTMIN }, { "USR1", SIGUSR1 },
                    { "USR2", SIGUSR2 },   { "HUP", SIGHUP },     { "QUIT", SIGQUIT } };
    const char *name = strncasecmp(text, "SIG", strlen("SIG")) == 0 ? text + strlen("SIG") : text;
    for (size_t i = 0; i < CF_COUNT(signals); i++) {
        *out = signals[i].number;
        if (strcasecmp(name, signals[i].name) == 0)
            return CF_OK;
    }
    return cf_fail(error, CF_USAGE, "--dump-signal does not know '%s'; choose from RTMAX, RTMIN, USR1, USR2, HUP, QUIT",
                   text);
}

static enum cf_status read_limits(const gocore_options *options, struct cf_error *error, struct settings *out)
{
    const char *size = text_or(options, "max-size", "8G");
    const char *interval = text_or(options, "min-interval", "1m");
    const char *rest = size;
    double bytes;
    if (!parse_size(&rest, &bytes) || *rest != '\0')
        return cf_fail(error, CF_USAGE, "--max-size takes a size such as 500M or 4G, not '%s'", size);
    rest = interval;
    if (!parse_duration(&rest, &out->min_interval) || *rest != '\0')
        return cf_fail(error, CF_USAGE, "--min-interval takes a duration such as 30s or 5m, not '%s'", interval);
    out->max_size = (uint64_t)bytes;
    out->max_count = strtoull(text_or(options, "max-count", "20"), NULL, 10);
    return CF_OK;
}

enum cf_status read_settings(const gocore_call *call, struct cf_error *error, struct settings *out)
{
    const gocore_options *options = call->options;
    *out = (struct settings){
        .directory = text_or(options, "dir", "."),
        .follows_children = gocore_options_get(options, "children") != NULL,
        .compresses = gocore_options_get(options, "zstd") != NULL,
        .shrinks = gocore_options_get(options, "shrink") != NULL,
        .reports_only = options->report.redact || gocore_options_get(options, "reports-only") != NULL,
        .redacts = options->report.redact,
        .hook = gocore_options_get(options, "exec"),
        .termination_log = gocore_options_get(options, "termination-log"),
    };
    if (out->reports_only && (out->shrinks || out->compresses))
        return cf_fail(error, CF_USAGE,
                       "--redact and --reports-only write no core, so they do not go with --shrink or --zstd");
    CF_TRY(goc_spare_programs("--termination-log", out->termination_log, error));
    CF_TRY(read_conditions(call, error, out));
    CF_TRY(read_dump_signal(text_or(options, "dump-signal", "RTMAX"), error, &out->dump_signal));
    return read_limits(options, error, out);
}
