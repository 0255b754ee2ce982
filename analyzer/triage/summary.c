#include "analyzer/triage/summary.h"

#include "analyzer/report/common/frames.h"
#include "analyzer/write/visible.h"

enum {
    BUCKETS_SHOWN = 50,
    FAILURES_SHOWN = 20,
    VERSIONS_SHOWN = 5,
    MESSAGE_SHOWN = 200,
    REVISION_SHOWN = 12
};

static void describe_version(struct goc_sink *out, const struct goc_version *version)
{
    goc_begin_record(out, NULL);
    goc_put_name(out, "program", version->example->program);
    goc_put_name(out, "module_version", version->example->module_version);
    goc_put_name(out, "vcs_revision", version->example->vcs_revision);
    goc_put_name(out, "go_version", version->example->go_version);
    goc_put_count(out, "count", version->count);
    goc_end_record(out);
}

static void describe_bucket(struct goc_sink *out, const struct goc_bucket *bucket)
{
    goc_begin_record(out, NULL);
    goc_describe_record_crash(out, bucket->example);
    goc_put_count(out, "count", bucket->records.len);
    goc_put_name(out, "first_time", bucket->first_time);
    goc_put_name(out, "last_time", bucket->last_time);
    goc_put_name(out, "example", bucket->example->core);
    goc_begin_list(out, "versions");
    CF_EACH (version, &bucket->versions)
        describe_version(out, version);
    goc_end_list(out);
    goc_begin_list(out, "cores");
    CF_EACH (record, &bucket->records)
        goc_put_name(out, NULL, (*record)->core);
    goc_end_list(out);
    goc_end_record(out);
}

static enum cf_status write_data(const struct goc_triage *triage, bool redact, FILE *stream)
{
    struct goc_sink *out;
    CF_TRY(goc_begin_report(stream, (struct goc_sink_options){ .redact = redact }, &out));
    goc_begin_list(out, "buckets");
    CF_EACH (bucket, &triage->buckets)
        describe_bucket(out, bucket);
    goc_end_list(out);
    goc_begin_list(out, "failed");
    CF_EACH (record, &triage->records.all)
        if (record->error != NULL)
            goc_describe_failure(out, record);
    goc_end_list(out);
    return goc_end_report(out, &triage->damage);
}

static size_t rows_shown(const struct goc_report_options *options, size_t usual)
{
    return options->top > 0 ? (size_t)options->top : options->all ? SIZE_MAX : usual;
}

static void present_omission(struct goc_doc *doc, size_t total, size_t shown)
{
    if (total > shown)
        goc_line(doc, GOC_DIM, "... and %s more; --all lists them", goc_human_count(total - shown).text);
}

static void present_functions(struct goc_doc *doc, const struct goc_crash_record *example)
{
    const struct goc_names *parts = &example->signature_parts;
    if (example->location.function != NULL) {
        goc_cell(doc, GOC_DIM, "at");
        goc_cell(doc, GOC_PLAIN, "%s", "");
        goc_say_call(doc, &(struct goc_call){ .location = &example->location, .pc = example->pc });
    }
    for (size_t i = 1; i < parts->len; i++) {
        bool chained = i > 1 && example->location.function != NULL;
        if (!chained)
            goc_cell(doc, GOC_DIM, "%s", i == 1 ? "functions" : "");
        (chained ? goc_say : goc_cell)(doc, GOC_FUNCTION, "%s%s", chained ? ", " : "", parts->items[i]);
    }
}

static void present_versions(struct goc_doc *doc, const struct goc_bucket *bucket, size_t shown)
{
    for (size_t i = 0; i < bucket->versions.len && i < shown; i++) {
        const struct goc_crash_record *build = bucket->versions.items[i].example;
        goc_cell(doc, GOC_DIM, "%s", i == 0 ? "versions" : "");
        goc_cell(doc, GOC_PLAIN, "%s x %s", goc_human_count(bucket->versions.items[i].count).text,
                 build->program != NULL ? build->program : "unknown program");
        if (build->module_version != NULL)
            goc_say(doc, GOC_PLAIN, " %s", build->module_version);
        if (build->vcs_revision != NULL)
            goc_say(doc, GOC_PLAIN, ", revision %.*s", REVISION_SHOWN, build->vcs_revision);
        if (build->go_version != NULL)
            goc_say(doc, GOC_PLAIN, ", %s", build->go_version);
    }
    if (bucket->versions.len > shown)
        goc_say(doc, GOC_DIM, " ... and %zu more", bucket->versions.len - shown);
}

static void present_bucket(struct goc_doc *doc, const struct goc_bucket *bucket, bool all)
{
    const struct goc_crash_record *example = bucket->example;
    const char *cause = example->signature_parts.len > 0 ? example->signature_parts.items[0] : example->kind;
    goc_end_line(doc);
    goc_begin_group(doc);
    goc_say(doc, GOC_STRONG, "%s x ", goc_human_count(bucket->records.len).text);
    if (example->signature != NULL) {
        goc_say(doc, GOC_ALERT, "%s", cause);
        goc_line(doc, GOC_DIM, "  [%s]", example->signature);
    } else {
        goc_line(doc, GOC_GOOD, "no crash");
    }
    goc_begin_table(doc, "|");
    if (example->message != NULL) {
        size_t length = strlen(example->message);
        size_t shown = goc_utf8_prefix(example->message, length, MESSAGE_SHOWN);
        goc_cell(doc, GOC_DIM, "message");
        goc_cell(doc, GOC_DATA, "%.*s%s", (int)shown, example->message, shown < length ? "..." : "");
    }
    present_functions(doc, example);
    if (bucket->first_time != NULL) {
        goc_cell(doc, GOC_DIM, "seen");
        goc_cell(doc, GOC_PLAIN, "first %s, last %s", bucket->first_time, bucket->last_time);
    }
    present_versions(doc, bucket, all ? SIZE_MAX : VERSIONS_SHOWN);
    goc_cell(doc, GOC_DIM, "example");
    goc_cell(doc, GOC_LOCATION, "%s", example->core);
    goc_end_table(doc);
    goc_end_group(doc);
}

static void present_failures(struct goc_doc *doc, const struct goc_triage *triage, size_t shown)
{
    size_t count = 0;
    goc_begin_section(doc, "Failed");
    goc_begin_table(doc, "|");
    CF_EACH (record, &triage->records.all) {
        if (record->error == NULL || count++ >= shown)
            continue;
        goc_cell(doc, GOC_LOCATION, "%s", record->core);
        goc_cell(doc, GOC_PLAIN, "%s", record->error);
    }
    goc_end_table(doc);
    present_omission(doc, count, shown);
    goc_end_section(doc);
}

static void present(const struct goc_triage *triage, const struct goc_report_options *options, struct goc_doc *doc)
{
    size_t cores = triage->records.all.len - triage->failures;
    size_t shown = rows_shown(options, BUCKETS_SHOWN);
    bool has_texts = false;
    CF_EACH (record, &triage->records.all)
        has_texts |= record->is_text;
    goc_begin_section(doc, "Buckets");
    goc_say(doc, GOC_STRONG, "%s %s%s in %s bucket%s", goc_human_count(cores).text, has_texts ? "dump" : "core",
            goc_plural(cores), goc_human_count(triage->buckets.len).text, goc_plural(triage->buckets.len));
    if (triage->failures > 0)
        goc_say(doc, GOC_ALERT, "; %s failed", goc_human_count(triage->failures).text);
    goc_end_line(doc);
    for (size_t i = 0; i < triage->buckets.len && i < shown; i++)
        present_bucket(doc, &triage->buckets.items[i], options->all);
    present_omission(doc, triage->buckets.len, shown);
    goc_end_section(doc);
    if (triage->failures > 0)
        present_failures(doc, triage, options->all ? SIZE_MAX : FAILURES_SHOWN);
    goc_present_warnings(doc, &triage->damage, 0, triage->damage.warnings.len);
}

enum cf_status goc_write_triage(const struct goc_triage *triage, const struct goc_report_options *options,
                                const struct goc_format *format, FILE *stream)
{
    if (format->one_line) {
        CF_EACH (record, &triage->records.all)
            CF_TRY(goc_write_record(record, options->redact, stream));
        return CF_OK;
    }
    if (format->writer == NULL)
        return write_data(triage, options->redact, stream);
    struct goc_doc_options look = { .title = "gocore triage", .redact = options->redact, .color = format->color };
    struct goc_doc *doc;
    CF_TRY(goc_doc_open(format->writer, stream, &look, &doc));
    present(triage, options, doc);
    return goc_doc_close(doc);
}
