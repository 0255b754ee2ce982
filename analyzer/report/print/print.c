/* The section of `gocore print`. */
#include "analyzer/analysis/print/print.h"
#include "analyzer/analysis/print/output.h"
#include "analyzer/report/common/data.h"
#include "analyzer/report/common/frames.h"
#include "analyzer/report/common/locals.h"

#include <inttypes.h>

enum {
    WIDTH = 100
};

/* The answer to one expression. */
struct item {
    const char *expression;
    const char *error;           /* NULL unless it failed, as one of several may */
    struct goc_value_text value; /* or, with --raw: */
    struct goc_raw_bytes raw;
    struct goc_datum data; /* for JSON */
    bool data_is_cut;
    const struct goc_call *call; /* NULL unless a local was used */
    uint64_t goroutine;
    size_t frame;
    enum goc_value_source source;
};

struct view {
    struct item *items;
    size_t count;
};

static enum cf_status read_value(const struct goc_report *report, struct goc_value value, struct cf_error *error,
                                 struct item *item)
{
    static const struct goc_format_limits usual = { .depth = 5, .length = 64, .text = 1024, .total = 1 << 16 };
    const struct goc_report_options *options = report->options;
    if (options->raw)
        return goc_read_raw_bytes(value, options->length >= 0 ? (uint64_t)options->length : UINT64_MAX, error,
                                  &item->raw);
    struct goc_format_limits limits = goc_chosen_limits(options, usual);
    limits.width = report->json || options->redact ? 0 : WIDTH;
    CF_TRY(goc_read_value_text(value, &limits, error, &item->value));
    if (!report->json || options->redact || !item->value.available)
        return CF_OK;
    limits.total /= sizeof(uint64_t); /* about as many items as the text has room for */
    return goc_read_datum(report->query->arena, value, &limits, &item->data, &item->data_is_cut);
}

static enum cf_status answer(const struct goc_report *report, struct cf_error *error, struct item *item)
{
    struct goc_print_request request = { item->expression, report->options->goroutine, report->options->frame };
    struct goc_answer answer;
    CF_TRY(goc_answer_print(report->target, request, error, &answer));
    item->call = answer.call;
    item->goroutine = answer.goroutine;
    item->frame = answer.frame;
    item->source = answer.source;
    return read_value(report, answer.value, error, item);
}

/* The report is partial if some of the expressions fail, and there is none if all do or one is malformed. */
static enum cf_status answer_all(const struct goc_report *report, struct cf_error *error, struct view *view)
{
    const struct goc_report_options *options = report->options;
    enum cf_status status = CF_OK;
    size_t failures = 0;
    /* The first comes last, so that it is its error that stays. */
    for (size_t i = view->count; i-- > 0;) {
        struct item *item = &view->items[i];
        item->expression = i == 0 ? options->expression : options->more_expressions.items[i - 1];
        error->text[0] = '\0';
        if ((status = answer(report, error, item)) == CF_OK)
            continue;
        if (status == CF_USAGE || status == CF_NO_MEMORY || goc_query_status(report->query) != CF_OK)
            return status;
        failures++;
        item->error =
            cf_arena_printf(report->query->arena, "%s", error->text[0] != '\0' ? error->text : cf_status_text(status));
        CF_TRY(item->error != NULL ? CF_OK : CF_NO_MEMORY);
    }
    if (failures == view->count)
        return status;
    if (failures > 0)
        cf_damage_missing(report->query->damage, "%zu of the %zu expressions could not be printed", failures,
                          view->count);
    return CF_OK;
}

static enum cf_status prepare(struct goc_report *report, struct cf_error *error, const void **prepared)
{
    size_t count = 1 + report->options->more_expressions.len;
    if (count > 1 && report->options->raw)
        return cf_fail(error, CF_USAGE, "--raw takes one expression");
    struct view *view = CF_NEW(report->query->arena, struct view, 1);
    if (view == NULL || (view->items = CF_NEW(report->query->arena, struct item, count)) == NULL)
        return CF_NO_MEMORY;
    view->count = count;
    *prepared = view;
    return answer_all(report, error, view);
}

static enum cf_status write_raw(const struct goc_report *report, const void *prepared, FILE *stream,
                                struct cf_error *error)
{
    const struct view *view = prepared;
    (void)report;
    (void)error; /* whoever closes the stream reports its error */
    CF_EACH (chunk, &view->items->raw.chunks)
        if (fwrite(chunk->data, 1, chunk->size, stream) != chunk->size)
            break;
    return CF_OK;
}

static void describe_item(const struct goc_report *report, struct goc_sink *out, const char *key,
                          const struct item *item)
{
    const struct goc_value_text *value = &item->value;
    bool available = item->error == NULL && strcmp(value->text, GOC_UNAVAILABLE) != 0;
    goc_begin_record(out, key);
    goc_put_text(out, "expression", item->expression);
    goc_put_name(out, "type", value->type);
    goc_put_bool(out, "available", available);
    goc_put_text(out, "value", available ? value->text : NULL);
    goc_describe_datum(out, "data", &item->data);
    goc_put_bool(out, "data_is_cut", item->data_is_cut);
    goc_put_int_if(out, "len", value->has_length && !report->options->redact, (int64_t)value->length);
    goc_put_addr_if(out, "address", value->has_address && !report->options->redact, value->address);
    goc_put_int_if(out, "goroutine", item->call != NULL, (int64_t)item->goroutine);
    goc_put_int_if(out, "frame_index", item->call != NULL, (int64_t)item->frame);
    goc_describe_call(out, "frame", item->call);
    goc_put_name(out, "recovered", goc_source_name(item->source));
    goc_put_name(out, "error", item->error != NULL && report->options->redact ? "[redacted]" : item->error);
    goc_end_record(out);
}

static void describe(const struct goc_report *report, const void *prepared, struct goc_sink *out)
{
    const struct view *view = prepared;
    describe_item(report, out, "value", view->items);
    goc_begin_list(out, "values");
    for (size_t i = 0; i < view->count; i++)
        describe_item(report, out, NULL, &view->items[i]);
    goc_end_list(out);
}

static void present_value(const struct goc_report *report, struct goc_doc *doc, const struct item *item)
{
    for (const char *line = item->value.text; *line != '\0';) {
        int length = (int)strcspn(line, "\n");
        goc_line(doc, item->value.available ? GOC_DATA : GOC_DIM, "%.*s", length, line);
        line += length + (line[length] != '\0');
    }
    if (item->source != GOC_AS_KEPT)
        goc_line(doc, GOC_DIM, "// the argument was not kept; this is from %s",
                 item->source == GOC_AS_PASSED ? "its value as passed" : "a guess at it");
    if (item->call != NULL && report->options->frame < 0) {
        goc_say(doc, GOC_DIM, "// goroutine %" PRIu64 ", frame %zu: ", item->goroutine, item->frame);
        goc_say_call(doc, item->call);
        goc_end_line(doc);
    }
}

static void present(const struct goc_report *report, const void *prepared, struct goc_doc *doc)
{
    const struct view *view = prepared;
    goc_begin_section(doc, "");
    for (const struct item *item = view->items; item < view->items + view->count; item++) {
        if (view->count > 1) {
            goc_say(doc, GOC_DATA, "%s", item->expression);
            goc_say(doc, GOC_DIM, item->error != NULL ? ": " : " = ");
        }
        if (item->error != NULL)
            goc_line(doc, GOC_DATA, "%s", item->error);
        else
            present_value(report, doc, item);
    }
    goc_end_section(doc);
}

const struct goc_section goc_value_section = { prepare, describe, present, write_raw };
