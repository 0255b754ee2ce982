#include "analyzer/triage/saved.h"

#include "analyzer/analysis/crash/verdict.h"
#include "analyzer/report/compose/compose.h"
#include "analyzer/triage/json_scan.h"

#include <jansson.h>
#include <time.h>

enum {
    MAX_ERRORS = 20 /* listed for one file */
};

struct loader {
    const struct goc_record_sink *sink;
    const char *path;
    size_t errors;
    enum cf_status status;
};

static void add(struct loader *loader, struct goc_crash_record record)
{
    if (loader->status == CF_OK)
        loader->status = loader->sink->take(loader->sink->context, &record);
}

CF_PRINTF(2, 3) static void add_error(struct loader *loader, const char *format, ...)
{
    struct cf_error error;
    va_list args;
    va_start(args, format);
    vsnprintf(error.text, sizeof error.text, format, args);
    va_end(args);
    if (loader->errors++ < MAX_ERRORS)
        add(loader, (struct goc_crash_record){ .core = loader->path, .error = error.text });
}

static const char *string_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

/* 0 if it is absent, not a number or out of range. */
static int32_t count_at(const json_t *object, const char *key)
{
    double number = json_number_value(json_object_get(object, key));
    return number > 0 && number <= INT32_MAX ? (int32_t)number : 0;
}

/* The caller frees the items. */
static struct goc_names names_at(struct loader *loader, const json_t *object, const char *key)
{
    const json_t *array = json_object_get(object, key);
    const char **items = malloc((json_array_size(array) + 1) * sizeof *items);
    if (items == NULL)
        loader->status = CF_NO_MEMORY;
    size_t count = 0;
    for (size_t i = 0; items != NULL && i < json_array_size(array); i++)
        count += (items[count] = json_string_value(json_array_get(array, i))) != NULL;
    return (struct goc_names){ items, count };
}

/* In UTC, however a tool has rewritten it, since times are compared as text. NULL if it is no time. */
static const char *normal_time(const char *text, struct goc_human *room)
{
    struct tm parts = { 0 };
    const char *rest = text != NULL ? strptime(text, "%Y-%m-%d", &parts) : NULL;
    rest = rest != NULL && *rest != '\0' ? strptime(rest + 1, "%H:%M:%S", &parts) : NULL;
    if (rest == NULL || strptime(rest + strspn(rest, ".0123456789"), "%z", &parts) == NULL)
        return NULL;
    long offset = parts.tm_gmtoff;
    *room = goc_human_time(timegm(&parts) - offset);
    return room->text;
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

static void load_frame(const json_t *frame, struct goc_crash_record *record)
{
    const char *pc = string_at(frame, "pc");
    record->pc = pc != NULL ? strtoull(pc, NULL, 16) : 0;
    record->location = (struct goc_location){ .function = string_at(frame, "function"),
                                              .file = string_at(frame, "file"),
                                              .line = count_at(frame, "line"),
                                              .inlined = json_is_true(json_object_get(frame, "inlined")) };
}

static void load_crash(struct loader *loader, const json_t *target, const json_t *crash)
{
    const char *input = string_at(target, "input");
    const json_t *experimental = json_object_get(target, "experimental"); /* older reports lack it */
    struct goc_crash_record record = {
        .pid = count_at(target, "pid"),
        .is_text = input != NULL && strcmp(input, "text") == 0,
        .stripped = json_is_true(json_object_get(target, "stripped")),
        .truncated = json_is_true(json_object_get(target, "truncated")),
        .experimental = experimental != NULL ? json_is_true(experimental) : string_at(target, "experiments") != NULL,
        .kind = string_at(crash, "kind"),
        .message = string_at(crash, "message"),
        .signature = string_at(crash, "signature"),
        .signature_parts = names_at(loader, crash, "signature_parts"),
        .stack_counter = names_at(loader, crash, "stack_counter"),
    };
    for (const struct goc_record_string *string = goc_target_strings; string->key != NULL; string++)
        *(const char **)((char *)&record + string->offset) = string_at(target, string->key);
    load_frame(json_object_get(crash, "frame"), &record);
    struct goc_human time;
    record.time = normal_time(record.time, &time);
    record.core = record.core != NULL ? record.core : loader->path;

    /* A text may not tell its system. */
    if (!is_kind(record.kind) || json_object_get(target, "os") == NULL || json_object_get(target, "arch") == NULL)
        add_error(loader, "the report lacks its target or its kind of crash; save it again");
    else if (record.signature != NULL ? !is_signature(record.signature) : strcmp(record.kind, "none") != 0)
        add_error(loader, "the report has no signature; save it again, from a whole core with its binary at hand");
    else
        add(loader, record);
    free((void *)record.signature_parts.items);
    free((void *)record.stack_counter.items);
}

static void load_failures(struct loader *loader, const json_t *failed)
{
    for (size_t i = 0; i < json_array_size(failed); i++) {
        const char *path = string_at(json_array_get(failed, i), "path");
        const char *error = string_at(json_array_get(failed, i), "error");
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
        add_error(loader, "the report has schema %d; use a newer gocore", schema);
    else if (json_object_get(report, "buckets") != NULL)
        add_error(loader, "it holds buckets, which cannot be merged; save triage's --format jsonl instead");
    else if (json_is_object(crash))
        load_crash(loader, json_object_get(report, "target"), crash);
    else if (crash != NULL)
        add_error(loader, "the report's verdict is damaged, or too large to be read");
    else if (json_array_size(failed) > 0)
        load_failures(loader, failed);
    else
        add_error(loader, "the report has no verdict; save that of gocore analyze");
}

/* Without jansson's own message, which would quote the file as --redact must not. */
static void add_damage(struct loader *loader, size_t line)
{
    add_error(loader, "the JSON from line %zu on is cut short or damaged", line);
}

/* `kept` is NULL for damage. Text before the first report, such as a login banner, is an error only if one follows. */
static bool load_object(struct loader *loader, const char *kept, size_t line, size_t *stray_line)
{
    json_t *report = kept != NULL ? json_loads(kept, JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, NULL) : NULL;
    if (*stray_line != 0 && count_at(report, "schema") != 0) {
        add_damage(loader, *stray_line);
        *stray_line = 0;
    }
    if (*stray_line == 0 && report != NULL)
        load_report(loader, report);
    else if (*stray_line == 0)
        add_damage(loader, line);
    json_decref(report);
    return loader->status == CF_OK;
}

static bool starts_as_json(const struct cf_file *file, const struct goc_json_scanner *scanner)
{
    struct cf_cursor start = cf_cursor_at(file->bytes, scanner->start.offset, scanner->encoding == GOC_UTF16_BE);
    return cf_cursor_uint(&start, scanner->encoding == GOC_UTF8 ? 1 : 2) == '{';
}

enum cf_status goc_load_saved(const char *path, const struct cf_file *file, const struct goc_record_sink *sink)
{
    static const char *const keys[] = { "\"schema\"", "\"target\"", "\"crash\"", "\"failed\"", "\"buckets\"", NULL };
    struct loader loader = { sink, path };
    struct cf_arena arena = { 0 };
    struct cf_text kept = cf_text_begin(&arena);
    struct goc_json_scanner scanner = goc_json_scan_begin(file, keys);
    enum goc_json_scan_result result = goc_json_scan_next(&scanner, &kept);
    size_t stray_line = result == GOC_SCAN_DAMAGED && !starts_as_json(file, &scanner) ? scanner.start.line : 0;
    if (result == GOC_SCAN_END)
        add_error(&loader, "it is empty");
    while (result != GOC_SCAN_END && !kept.failed &&
           load_object(&loader, result == GOC_SCAN_OBJECT ? kept.data : NULL, scanner.start.line, &stray_line))
        result = goc_json_scan_next(&scanner, &kept);
    if (stray_line != 0)
        add_error(&loader, "it is neither a core nor a saved JSON report, and holds no Go traceback");
    if (loader.errors > MAX_ERRORS) {
        size_t more = loader.errors - MAX_ERRORS;
        loader.errors = 0;
        add_error(&loader, "%zu more of its reports cannot be used", more);
    }
    cf_arena_fini(&arena);
    return kept.failed ? CF_NO_MEMORY : loader.status;
}
