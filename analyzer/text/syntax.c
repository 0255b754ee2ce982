#include "analyzer/text/syntax.h"

#include "corefile/base/text.h"
#include "corefile/base/unicode.h"

#include <ctype.h>

static bool cut_suffix(struct goc_substring *text, const char *suffix)
{
    size_t length = strlen(suffix);
    bool found = text->length >= length && memcmp(text->start + text->length - length, suffix, length) == 0;
    text->length -= found ? length : 0;
    return found;
}

/* Any other word than a status is why it waits. */
static void set_state(struct goc_substring state, struct goc_header_line *out)
{
    bool durable = cut_suffix(&state, " (scan) (durable)");
    cut_suffix(&state, " (scan)");
    bool leaked = !durable && cut_suffix(&state, " (leaked)");
    for (enum goc_status status = GOC_STATUS_IDLE; status < GOC_STATUS_COUNT; status++) {
        const char *name = goc_status_name(status);
        if (*name == *state.start && strlen(name) == state.length && memcmp(name, state.start, state.length) == 0) {
            out->status = leaked ? GOC_STATUS_LEAKED : status;
            return;
        }
    }
    if (*state.start == '?')
        return;
    out->status = leaked ? GOC_STATUS_LEAKED : GOC_STATUS_WAITING;
    out->wait_reason = state;
}

static void take_remarks(const char **at, const char *end, struct goc_header_line *out)
{
    while (*at < end && goc_take(at, ", ")) {
        uint64_t number;
        if (goc_take_decimal(at, &number) && goc_take(at, " minutes"))
            out->minutes = number;
        else if (goc_take(at, "locked to thread"))
            out->locked_to_thread = true;
        else if (goc_take(at, "synctest bubble ") || goc_take(at, "synctest group "))
            goc_take_decimal(at, &out->bubble);
        *at += strcspn(*at, ",]");
    }
}

bool goc_parse_header(const char *line, struct goc_header_line *out)
{
    const char *at = line;
    if (!goc_take(&at, "goroutine "))
        return false;
    *out = (struct goc_header_line){ 0 };
    if (!goc_take_decimal(&at, &out->id))
        return false;
    out->has_addresses = goc_take(&at, " gp=");
    if (out->has_addresses)
        at += strcspn(at, "[") - 1;
    const char *end = strchr(at, ']');
    if (!goc_take(&at, " [") || end == NULL || end == at || (!cf_has_suffix(end, "]:") && !cf_has_suffix(end, "}:")))
        return false;
    /* Go 1.26 has the labels inside the brackets, and later releases after them. */
    out->labels = strchr(at, '{');
    struct goc_substring inside = goc_between(at, out->labels != NULL && out->labels < end ? out->labels : end);
    out->labels_in_brackets = cut_suffix(&inside, " labels:");
    const char *comma = memchr(at, ',', inside.length);
    set_state(comma != NULL ? goc_between(at, comma) : inside, out);
    if (comma != NULL)
        take_remarks(&comma, at + inside.length, out);
    return true;
}

bool goc_parse_call(const char *line, size_t length, struct goc_substring *function, struct goc_substring *arguments)
{
    const char *open = length > 0 && line[length - 1] == ')' ? memrchr(line, '(', length) : NULL;
    if (open == NULL || open == line || (open[1] != '0' && strchr(").{_", open[1]) == NULL))
        return false;
    *function = goc_between(line, open);
    *arguments = goc_between(open + 1, line + length - 1);
    /* Only the name of a type can hold a space. */
    const char *space = memchr(line, ' ', function->length);
    return space == NULL || memchr(line, '(', (size_t)(space - line)) != NULL ||
           memchr(line, '[', (size_t)(space - line)) > (const void *)line;
}

/* The colon before the line number. Paths may hold colons and spaces. */
static const char *find_line_number(const char *line, const char **rest, uint64_t *number)
{
    const char *colon = strrchr(line, ':');
    if (colon == NULL || colon == line)
        return NULL;
    *rest = colon + 1;
    return goc_take_decimal(rest, number) && *number <= INT32_MAX ? colon : NULL;
}

bool goc_parse_position(const char *line, struct goc_position_line *out)
{
    const char *at = line;
    *out = (struct goc_position_line){ { line } };
    if (goc_take(&at, "pc="))
        return out->native = goc_take_hex(&at, &out->pc);
    const char *colon = find_line_number(line, &at, &out->line);
    if (colon == NULL)
        return false;
    out->file = goc_between(line, colon);
    if (goc_take(&at, " +"))
        goc_take_hex(&at, &out->offset);
    if (*at == '\0')
        return true;
    out->native = cf_has_prefix(at, " pc=");
    if (out->native)
        return goc_find_hex(at, " pc=", &out->pc);
    if (!goc_take(&at, " fp="))
        return false;
    uint64_t fp;
    uint64_t sp;
    if (goc_take_hex(&at, &fp) && goc_take(&at, " sp=") && goc_take_hex(&at, &sp))
        out->frame_size = fp - sp;
    goc_find_hex(at, " pc=", &out->pc);
    return true;
}

/* `*at` is past the backslash. */
static void take_escape(const char **at, struct cf_text *text)
{
    static const char letters[] = "abfnrtv";
    char kind = *(*at)++;
    size_t width = kind == 'x' ? 2 : kind == 'u' ? 4 : kind == 'U' ? 8 : 0;
    char hex[9] = "";
    for (size_t i = 0; i < width && isxdigit((uint8_t) * *at); i++)
        hex[i] = *(*at)++;
    uint32_t value = (uint32_t)strtoul(hex, NULL, 16);
    const char *letter = strchr(letters, kind);
    if (width == 0)
        cf_text_append(text, letter != NULL ? &"\a\b\f\n\r\t\v"[letter - letters] : &kind, 1);
    else if (kind == 'x' && value != 0)
        cf_text_append(text, &(uint8_t){ (uint8_t)value }, 1);
    else if (value != 0)
        cf_text_append(text, hex, goc_utf8_encode(value, hex));
}

const char *goc_take_quoted(struct cf_arena *arena, const char **at)
{
    struct cf_text text = cf_text_begin(arena);
    for (++*at; **at != '\0' && !goc_take(at, "\"");) {
        size_t plain = strcspn(*at, "\"\\");
        cf_text_append(&text, *at, plain);
        *at += plain;
        if (goc_take(at, "\\") && **at != '\0')
            take_escape(at, &text);
    }
    return cf_text_finish(&text);
}

static const char *take_label_part(struct cf_arena *arena, const char **at, const char *ends)
{
    *at += strspn(*at, " ");
    if (**at == '"')
        return goc_take_quoted(arena, at);
    size_t length = strcspn(*at, ends);
    *at += length;
    return cf_arena_copy(arena, *at - length, length);
}

enum cf_status goc_parse_labels(struct cf_arena *arena, const char *text, struct goc_labels *out)
{
    while (goc_take(&text, "{") || goc_take(&text, ",")) {
        struct goc_label label = { take_label_part(arena, &text, ":}") };
        if (!goc_take(&text, ":"))
            break;
        label.value = take_label_part(arena, &text, ",}");
        CF_TRY(label.key != NULL && label.value != NULL ? CF_PUSH(arena, &out->all, label) : CF_NO_MEMORY);
    }
    return CF_OK;
}
