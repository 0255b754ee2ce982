#include "analyzer/text/log_entry.h"

#include "analyzer/text/limits.h"
#include "analyzer/text/syntax.h"

#include <jansson.h>
#include <stdio.h>

static bool has_escaped_stack(const char *line)
{
    const char *newline = strchr(line, '\\') != NULL ? strstr(line, "\\n") : NULL;
    return newline != NULL && strstr(newline, ".go:") != NULL && strchr(line, '"') != NULL;
}

bool goc_may_be_entry(const char *line, bool idle)
{
    static const char *const starts[] = { "goroutine", "panic",     "fatal error",  "runtime", "SIG",
                                          "DATA RACE", "Assertion", "Exception 0x", "): ",     "\\t" };
    if (*line != '{')
        return *line != '\t' && has_escaped_stack(line);
    /* A piece of output without its newline may hold half a word. */
    if (!idle ||
        ((strstr(line, "\"log\"") != NULL || strstr(line, "\"Output\"") != NULL) && strstr(line, "\\n\"") == NULL))
        return true;
    for (size_t i = 0; i < CF_COUNT(starts); i++)
        if (strstr(line, starts[i]) != NULL)
            return true;
    return false;
}

/* The first of those fields that is a string; NULL if none is. */
static const char *string_field(const json_t *object, const char *const *keys)
{
    const char *value = NULL;
    for (; value == NULL && *keys != NULL; keys++)
        value = json_string_value(json_object_get(object, *keys));
    return value;
}

#define FIELD(object, ...) string_field(object, (const char *const[]){ __VA_ARGS__, NULL })

static bool is_stack(const char *text)
{
    const char *newline = text != NULL ? strchr(text, '\n') : NULL;
    return newline != NULL && strstr(newline, ".go:") != NULL;
}

/* The one that shows a panic, or else the longest: loggers add their own stack to an entry that has one. */
static const char *better_stack(const char *a, const char *b)
{
    if (a == NULL || b == NULL)
        return a != NULL ? a : b;
    int order = CF_ORDER(strstr(a, "panic") != NULL, strstr(b, "panic") != NULL);
    return order > 0 || (order == 0 && strlen(a) >= strlen(b)) ? a : b;
}

/* NOLINTNEXTLINE(misc-no-recursion): the depth is bounded */
static const char *find_stack(json_t *value, size_t depth)
{
    const char *found = is_stack(json_string_value(value)) ? json_string_value(value) : NULL;
    for (void *at = depth < GOC_MAX_LOG_NESTING ? json_object_iter(value) : NULL; at != NULL;
         at = json_object_iter_next(value, at))
        found = better_stack(found, find_stack(json_object_iter_value(at), depth + 1));
    return found;
}

static const char *find_panic_value(const json_t *entry)
{
    const char *value = FIELD(entry, "panic", "panic_value", "recovered", "recover", "error", "err", "reason");
    const char *message = FIELD(entry, "msg", "message");
    if (value != NULL || message == NULL)
        return is_stack(value) ? NULL : value;
    const char *mark = strstr(message, "runtime error: ");
    if (mark == NULL && (mark = strstr(message, "panic: ")) != NULL)
        mark += strlen("panic: ");
    return is_stack(message) ? NULL : mark;
}

static void read_envelope(const json_t *entry, struct goc_envelope *envelope)
{
    static const char *const source_keys[] = { "stream", "Package", "_PID", "container_id", "pod" };
    for (size_t i = 0; i < CF_COUNT(source_keys); i++) {
        const char *value = FIELD(entry, source_keys[i]);
        envelope->source = cf_hash_mix(envelope->source + 1, value != NULL ? cf_hash_text(value) : 0);
    }
    const char *time = FIELD(entry, "time", "Time", "ts", "timestamp", "@timestamp");
    if (time != NULL)
        snprintf(envelope->time, sizeof envelope->time, "%s", time);
}

static enum cf_status read_fields(struct cf_arena *arena, json_t *entry, struct goc_envelope *envelope,
                                  struct goc_log_entry *out)
{
    const char *text = FIELD(entry, "log", "Output");
    const char *value = NULL;
    out->kind = GOC_ENTRY_OUTPUT;
    if (text == NULL && (text = find_stack(entry, 0)) != NULL) {
        out->kind = GOC_ENTRY_STACK;
        value = find_panic_value(entry);
    } else if (text == NULL || json_object_get(entry, "kubernetes") != NULL) { /* Fluent Bit drops the newline */
        out->kind = GOC_ENTRY_LINE;
        text = FIELD(entry, "log", "MESSAGE", "textPayload", "message", "msg", "line");
    }
    read_envelope(entry, envelope);
    text = text != NULL ? text : "-";
    out->text = cf_arena_copy(arena, text, strlen(text));
    out->panic_value = value != NULL ? cf_arena_copy(arena, value, strlen(value)) : NULL;
    return out->text != NULL ? CF_OK : CF_NO_MEMORY;
}

/* Also reads the fields of JSON that follows other text, or is damaged: "key":"value". */
static json_t *read_pairs(struct cf_arena *arena, const char *line)
{
    json_t *entry = json_object();
    const char *key = "";
    for (const char *at = line; entry != NULL && *at != '\0';) {
        size_t length = strcspn(at, "\"=:, \t{");
        const char *word = *at == '"' ? goc_take_quoted(arena, &at) : cf_arena_copy(arena, at, length);
        at += length;
        if (word == NULL)
            break;
        if (*at == '=' || *at == ':')
            key = word;
        else if (*word != '\0')
            json_object_set_new_nocheck(entry, key, json_string_nocheck(word));
        key = *at == '=' || *at == ':' || *word == '\0' ? key : "";
        at += *at != '"' && *at != '\0';
    }
    return entry;
}

enum cf_status goc_read_log_entry(struct cf_arena *arena, const char *line, struct goc_envelope *envelope,
                                  struct goc_log_entry *out)
{
    *out = (struct goc_log_entry){ 0 };
    json_t *entry = *line == '{' ? json_loads(line, JSON_DECODE_INT_AS_REAL | JSON_DISABLE_EOF_CHECK, NULL) : NULL;
    if (entry == NULL && (cf_has_prefix(line, "{\"") || has_escaped_stack(line)))
        entry = read_pairs(arena, line);
    enum cf_status status = entry != NULL ? read_fields(arena, entry, envelope, out) : CF_OK;
    json_decref(entry);
    return status;
}
