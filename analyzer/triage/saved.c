#include "analyzer/triage/saved.h"

#include "analyzer/analysis/crash/verdict.h"
#include "analyzer/report/compose/compose.h"
#include "analyzer/triage/encoding.h"

#include <jansson.h>
#include <time.h>

enum {
    MAX_ERRORS = 20, /* listed for one file */
    MAX_SIZE = 1 << 30
};

struct loader {
    struct cf_arena *arena;
    struct goc_crash_records *records;
    const char *path;
    size_t errors;
    bool failed;
};

static void add(struct loader *loader, struct goc_crash_record record)
{
    loader->failed |= CF_PUSH(loader->arena, &loader->records->all, record) != CF_OK;
}

static void add_error(struct loader *loader, const char *error)
{
    loader->failed |= error == NULL;
    if (error != NULL && loader->errors++ < MAX_ERRORS)
        add(loader, (struct goc_crash_record){ .core = loader->path, .error = error });
}

static const char *copy_of(struct loader *loader, const json_t *string)
{
    const char *text = json_string_value(string);
    const char *copy = text != NULL ? cf_arena_copy(loader->arena, text, strlen(text)) : NULL;
    loader->failed |= text != NULL && copy == NULL;
    return copy;
}

static const char *string_at(struct loader *loader, const json_t *object, const char *key)
{
    return copy_of(loader, json_object_get(object, key));
}

/* 0 if it is absent, not a number or out of range. */
static int32_t count_at(const json_t *object, const char *key)
{
    double number = json_number_value(json_object_get(object, key));
    return number > 0 && number <= INT32_MAX ? (int32_t)number : 0;
}

static struct goc_names names_at(struct loader *loader, const json_t *object, const char *key)
{
    const json_t *array = json_object_get(object, key);
    const char **items = CF_NEW(loader->arena, const char *, json_array_size(array) + 1);
    loader->failed |= items == NULL;
    size_t count = 0;
    for (size_t i = 0; items != NULL && i < json_array_size(array); i++)
        count += (items[count] = copy_of(loader, json_array_get(array, i))) != NULL;
    return (struct goc_names){ items, count };
}

/* In UTC, however a tool has rewritten it, since times are compared as text. NULL if it is no time. */
static const char *normal_time(struct loader *loader, const char *text)
{
    struct tm parts = { 0 };
    const char *rest = text != NULL ? strptime(text, "%Y-%m-%d", &parts) : NULL;
    rest = rest != NULL && *rest != '\0' ? strptime(rest + 1, "%H:%M:%S", &parts) : NULL;
    if (rest == NULL || strptime(rest + strspn(rest, ".0123456789"), "%z", &parts) == NULL)
        return NULL;
    long offset = parts.tm_gmtoff;
    return cf_arena_printf(loader->arena, "%s", goc_human_time(timegm(&parts) - offset).text);
}

static bool is_signature(const char *text)
{
    return text != NULL && strlen(text) == 16 && strspn(text, "0123456789abcdef") == 16;
}

static bool is_kind(const char *text)
{
    for (int kind = GOC_CRASH_NONE; text != NULL && kind <= GOC_CRASH_KILLED; kind++)
        if (strcmp(text, goc_crash_kind_name(kind)) == 0)
            return true;
    return false;
}

static void load_frame(struct loader *loader, const json_t *frame, struct goc_crash_record *record)
{
    const char *pc = json_string_value(json_object_get(frame, "pc"));
    record->pc = pc != NULL ? strtoull(pc, NULL, 16) : 0;
    record->location = (struct goc_location){ .function = string_at(loader, frame, "function"),
                                              .file = string_at(loader, frame, "file"),
                                              .line = count_at(frame, "line"),
                                              .inlined = json_is_true(json_object_get(frame, "inlined")) };
}

static void load_crash(struct loader *loader, const json_t *target, const json_t *crash)
{
    const char *input = json_string_value(json_object_get(target, "input"));
    struct goc_crash_record record = {
        .pid = count_at(target, "pid"),
        .is_text = input != NULL && strcmp(input, "text") == 0,
        .stripped = json_is_true(json_object_get(target, "stripped")),
        .truncated = json_is_true(json_object_get(target, "truncated")),
        .kind = string_at(loader, crash, "kind"),
        .message = string_at(loader, crash, "message"),
        .signature = string_at(loader, crash, "signature"),
        .signature_parts = names_at(loader, crash, "signature_parts"),
        .stack_counter = names_at(loader, crash, "stack_counter"),
    };
    for (const struct goc_record_string *string = goc_target_strings; string->key != NULL; string++)
        *(const char **)((char *)&record + string->offset) = string_at(loader, target, string->key);
    load_frame(loader, json_object_get(crash, "frame"), &record);
    record.time = normal_time(loader, record.time);
    record.core = record.core != NULL ? record.core : loader->path;

    /* A text may not tell its system. */
    if (!is_kind(record.kind) || json_object_get(target, "os") == NULL || json_object_get(target, "arch") == NULL)
        add_error(loader, "the report lacks its target or its kind of crash; save it again");
    else if (record.signature != NULL ? !is_signature(record.signature) : strcmp(record.kind, "none") != 0)
        add_error(loader, "the report has no signature; save it again, from a whole core with its binary at hand");
    else
        add(loader, record);
}

static void load_failures(struct loader *loader, const json_t *failed)
{
    for (size_t i = 0; i < json_array_size(failed); i++) {
        const char *path = string_at(loader, json_array_get(failed, i), "path");
        const char *error = string_at(loader, json_array_get(failed, i), "error");
        add(loader, (struct goc_crash_record){ path != NULL ? path : loader->path, error != NULL ? error : "unknown" });
    }
}

static void load_report(struct loader *loader, const json_t *report)
{
    int32_t schema = count_at(report, "schema");
    const json_t *crash = json_object_get(report, "crash");
    const json_t *failed = json_object_get(report, "failed");
    if (schema == 0)
        add_error(loader, "it is JSON, but not a gocore report");
    else if (schema != GOC_SCHEMA)
        add_error(loader, cf_arena_printf(loader->arena, "the report has schema %d; use a newer gocore", schema));
    else if (json_object_get(report, "buckets") != NULL)
        add_error(loader, "it holds buckets, which cannot be merged; save triage's --format jsonl instead");
    else if (json_is_object(crash))
        load_crash(loader, json_object_get(report, "target"), crash);
    else if (json_array_size(failed) > 0)
        load_failures(loader, failed);
    else
        add_error(loader, "the report has no verdict; save that of gocore analyze");
}

static size_t count_lines(const char *from, const char *to)
{
    size_t count = 0;
    for (; from < to; from++)
        count += *from == '\n';
    return count;
}

/* Gives where to go on. After bad JSON, that is the next line that starts a report. */
static const char *load_value(struct loader *loader, const char *text, const char *at, const char *end)
{
    json_error_t error;
    json_t *value =
        json_loadb(at, (size_t)(end - at), JSON_DISABLE_EOF_CHECK | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, &error);
    if (value == NULL) {
        /* jansson's own message would quote the file, which --redact must not. */
        if (loader->errors < MAX_ERRORS)
            add_error(loader, cf_arena_printf(loader->arena, "the JSON from line %zu on is cut short or damaged",
                                              count_lines(text, at) + 1));
        const char *next = memmem(at, (size_t)(end - at), "\n{", 2);
        return next != NULL ? next : end;
    }
    if (!json_is_array(value))
        load_report(loader, value);
    for (size_t i = 0; i < json_array_size(value); i++)
        load_report(loader, json_array_get(value, i));
    json_decref(value);
    return at + error.position;
}

static void load_text(struct loader *loader, const char *text)
{
    static const char blanks[] = " \t\r\n";
    const char *at = text + strspn(text, blanks);
    const char *end = at + strlen(at);
    if (at == end) {
        add_error(loader, "it is empty");
        return;
    }
    if (*at != '{' && *at != '[' && strstr(at, "\n{\"schema\"") == NULL) {
        add_error(loader, "it is neither a core nor a saved JSON report, and holds no Go traceback");
        return;
    }
    for (; at < end && !loader->failed; at += strspn(at, blanks))
        at = load_value(loader, text, at, end);
}

enum cf_status goc_load_saved(struct cf_arena *arena, const char *path, struct cf_bytes file,
                              struct goc_crash_records *records)
{
    struct loader loader = { arena, records, path };
    struct cf_arena scratch = { 0 };
    const char *text = file.size <= MAX_SIZE ? goc_decode_text(&scratch, file) : NULL;
    if (text != NULL)
        load_text(&loader, text);
    else
        add_error(&loader, "it is no core, and too large to be read as saved reports");
    cf_arena_fini(&scratch);
    return loader.failed ? CF_NO_MEMORY : CF_OK;
}
