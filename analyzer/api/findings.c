/* The records of findings.h. They are read from the JSON report, so that the two are worded and redacted alike. */
#include "analyzer/api/value_handle.h"

#include <gocore/findings.h>
#include <jansson.h>

struct record_kind {
    const char *command;
    const char *key;
    size_t size;
    void (*read)(gocore_records *records, const json_t *from, void *record);
};

struct gocore_records {
    const struct record_kind *kind;
    json_t *document; /* holds the strings */
    char *items;
    size_t count;
    bool out_of_memory;
    struct cf_arena arena;
};

static const char *text_of(const json_t *record, const char *key)
{
    return json_string_value(json_object_get(record, key));
}

static int64_t number_of(const json_t *number)
{
    double value = json_number_value(number);
    return json_is_number(number) && value >= 0 && value < 0x1p63 ? (int64_t)value : -1;
}

/* With one more, so that it is never empty. */
static void *new_array(gocore_records *records, size_t count, size_t size)
{
    void *array = cf_arena_alloc(&records->arena, count + 1, size);
    records->out_of_memory |= array == NULL;
    return array;
}

/* The elements are ids, or records with a goroutine. */
static gocore_ids ids_of(gocore_records *records, const json_t *record, const char *key)
{
    const json_t *list = json_object_get(record, key);
    uint64_t *ids = new_array(records, json_array_size(list), sizeof *ids);
    size_t count = 0;
    for (size_t i = 0; ids != NULL && i < json_array_size(list); i++) {
        const json_t *element = json_array_get(list, i);
        int64_t id = number_of(json_is_object(element) ? json_object_get(element, "goroutine") : element);
        if (id >= 0)
            ids[count++] = (uint64_t)id;
    }
    return (gocore_ids){ ids, count };
}

static gocore_location frame_of(const json_t *record)
{
    const json_t *frame = json_object_get(record, "frame");
    return (gocore_location){ text_of(frame, "function"), text_of(frame, "file"),
                              number_of(json_object_get(frame, "line")) };
}

static void read_finding(gocore_records *records, const json_t *from, void *record)
{
    const json_t *lines = json_object_get(from, "evidence");
    const char **evidence = (const char **)new_array(records, json_array_size(lines), sizeof *evidence);
    for (size_t i = 0; evidence != NULL && i <= json_array_size(lines); i++)
        evidence[i] = json_string_value(json_array_get(lines, i));
    *(gocore_finding *)record = (gocore_finding){
        .kind = text_of(from, "kind"),
        .certainty = text_of(from, "certainty"),
        .summary = text_of(from, "summary"),
        .evidence = evidence,
        .goroutines = ids_of(records, from, "goroutines"),
        .victims = ids_of(records, from, "victims"),
        .frame = frame_of(from),
        .next = text_of(from, "next"),
    };
}

static void read_wait(gocore_records *records, const json_t *from, void *record)
{
    const char *address = text_of(from, "address");
    *(gocore_wait *)record = (gocore_wait){
        .kind = text_of(from, "kind"),
        .name = text_of(from, "name"),
        .type = text_of(from, "type"),
        .address = address != NULL ? strtoull(address, NULL, 16) : 0,
        .waiters = ids_of(records, from, "waiters"),
        .holders = ids_of(records, from, "holders"),
    };
}

static void read_request(gocore_records *records, const json_t *from, void *record)
{
    (void)records;
    *(gocore_request *)record = (gocore_request){
        .kind = text_of(from, "kind"),
        .goroutine = number_of(json_object_get(from, "goroutine")),
        .method = text_of(from, "method"),
        .url = text_of(from, "url"),
        .route = text_of(from, "route"),
        .statement = text_of(from, "statement"),
        .peer = text_of(from, "peer"),
        .state = text_of(from, "state"),
        .waits_on = text_of(from, "waits_on"),
        .age_ns = number_of(json_object_get(from, "age_ns")),
        .parent = number_of(json_object_get(from, "parent")),
        .frame = frame_of(from),
    };
}

static const struct record_kind findings = { "analyze", "findings", sizeof(gocore_finding), read_finding };
static const struct record_kind waits = { "waits", "waits", sizeof(gocore_wait), read_wait };
static const struct record_kind requests = { "requests", "requests", sizeof(gocore_request), read_request };

static gocore_code load_report(gocore_target *target, const struct record_kind *kind, const gocore_options *options,
                               gocore_error *error, json_t **out)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    if (stream == NULL)
        return goc_conclude_code(CF_NO_MEMORY, NULL, error);
    gocore_options as_json = *goc_options_or_defaults(options);
    as_json.format = GOC_FORMAT_JSONL;
    as_json.findings_only = kind == &findings; /* the rest of `analyze` can be gigabytes */
    gocore_report(target, kind->command, &as_json, stream, error);
    gocore_code code = gocore_last_code();
    /* A damaged core can give a number that no json_int_t holds. */
    if (fclose(stream) == 0 && code == GOCORE_E_OK)
        *out = json_loadb(text, size, JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, NULL);
    free(text);
    return code == GOCORE_E_OK && *out == NULL ? goc_conclude_code(CF_NO_MEMORY, NULL, error) : code;
}

static enum cf_status read_records(gocore_records *records, struct cf_error *error)
{
    const struct record_kind *kind = records->kind;
    const json_t *list = json_object_get(records->document, kind->key);
    if (!json_is_array(list))
        return cf_fail(error, CF_UNSUPPORTED, "this input does not show %s; `gocore analyze` says what is missing",
                       kind->key);
    records->count = json_array_size(list);
    records->items = new_array(records, records->count, kind->size);
    for (size_t i = 0; i < records->count && !records->out_of_memory; i++)
        kind->read(records, json_array_get(list, i), records->items + i * kind->size);
    return records->out_of_memory ? CF_NO_MEMORY : CF_OK;
}

static gocore_code ask(const struct record_kind *kind, gocore_target *target, const gocore_options *options,
                       gocore_error *error, gocore_records **out)
{
    gocore_records *records = calloc(1, sizeof *records);
    if (records == NULL)
        return goc_conclude_code(CF_NO_MEMORY, NULL, error);
    records->kind = kind;
    struct cf_error cause = { "" };
    gocore_code code = load_report(target, kind, options, error, &records->document);
    if (code == GOCORE_E_OK)
        code = goc_conclude_code(read_records(records, &cause), &cause, error);
    if (code == GOCORE_E_OK)
        *out = records;
    else
        gocore_records_free(records);
    return code;
}

gocore_code gocore_findings(gocore_target *target, const gocore_options *options, gocore_error *error,
                            gocore_records **records)
{
    return ask(&findings, target, options, error, records);
}

gocore_code gocore_waits(gocore_target *target, const gocore_options *options, gocore_error *error,
                         gocore_records **records)
{
    return ask(&waits, target, options, error, records);
}

gocore_code gocore_requests(gocore_target *target, const gocore_options *options, gocore_error *error,
                            gocore_records **records)
{
    return ask(&requests, target, options, error, records);
}

static const void *record_at(const gocore_records *records, const struct record_kind *kind, size_t index)
{
    return records->kind == kind && index < records->count ? records->items + index * kind->size : NULL;
}

const gocore_finding *gocore_finding_at(const gocore_records *records, size_t index)
{
    return record_at(records, &findings, index);
}

const gocore_wait *gocore_wait_at(const gocore_records *records, size_t index)
{
    return record_at(records, &waits, index);
}

const gocore_request *gocore_request_at(const gocore_records *records, size_t index)
{
    return record_at(records, &requests, index);
}

const char *gocore_undecided_at(const gocore_records *records, size_t index)
{
    return text_of(json_array_get(json_object_get(records->document, "undecided"), index), "reason");
}

void gocore_records_free(gocore_records *records)
{
    if (records == NULL)
        return;
    json_decref(records->document);
    cf_arena_fini(&records->arena);
    free(records);
}
