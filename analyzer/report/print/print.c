/* The section of `gocore print`. */
#include "analyzer/analysis/print/print.h"
#include "analyzer/analysis/print/output.h"
#include "analyzer/report/common/frames.h"
#include "analyzer/report/common/locals.h"

#include <inttypes.h>

enum {
    WIDTH = 100
};

struct view {
    struct goc_value_text value; /* or, with --raw: */
    struct goc_raw_bytes raw;
    const struct goc_call *call; /* NULL unless a local was used */
    uint64_t goroutine;
    size_t frame;
};

static enum cf_status read_value(const struct goc_report *report, struct goc_value value, struct cf_error *error,
                                 struct view *view)
{
    static const struct goc_format_limits usual = { .depth = 5, .length = 64, .text = 1024, .total = 1 << 16 };
    const struct goc_report_options *options = report->options;
    if (options->raw && options->redact)
        return cf_fail(error, CF_USAGE, "--raw writes the program's data, so it does not go with --redact");
    if (options->raw)
        return goc_read_raw_bytes(value, options->length >= 0 ? (uint64_t)options->length : UINT64_MAX, error,
                                  &view->raw);
    struct goc_format_limits limits = goc_chosen_limits(options, usual);
    limits.width = report->json || options->redact ? 0 : WIDTH;
    return goc_read_value_text(value, &limits, error, &view->value);
}

static enum cf_status prepare(struct goc_report *report, struct cf_error *error, const void **prepared)
{
    const struct goc_report_options *options = report->options;
    struct goc_print_request request = { options->expression, options->goroutine, options->frame };
    struct goc_answer answer;
    struct view *view = CF_NEW(report->target->query->arena, struct view, 1);
    enum cf_status status = view != NULL ? goc_answer_print(report->target, request, error, &answer) : CF_NO_MEMORY;
    if (status != CF_OK)
        return status == CF_NO_MEMORY ? cf_fail(error, status, "out of memory") : status;
    *view = (struct view){ .call = answer.call, .goroutine = answer.goroutine, .frame = answer.frame };
    *prepared = view;
    return read_value(report, answer.value, error, view);
}

static enum cf_status write_raw(const struct goc_report *report, const void *prepared, FILE *stream,
                                struct cf_error *error)
{
    const struct view *view = prepared;
    (void)report;
    (void)error; /* whoever closes the stream reports its error */
    CF_EACH (chunk, &view->raw.chunks)
        if (fwrite(chunk->data, 1, chunk->size, stream) != chunk->size)
            break;
    return CF_OK;
}

static void describe(const struct goc_report *report, const void *prepared, struct goc_sink *out)
{
    const struct view *view = prepared;
    const struct goc_value_text *value = &view->value;
    bool available = strcmp(value->text, GOC_UNAVAILABLE) != 0;
    goc_begin_record(out, "value");
    goc_put_text(out, "expression", report->options->expression);
    goc_put_name(out, "type", value->type);
    goc_put_bool(out, "available", available);
    goc_put_text(out, "value", available ? value->text : NULL);
    goc_put_int_if(out, "len", value->has_length && !report->options->redact, (int64_t)value->length);
    goc_put_addr_if(out, "address", value->has_address && !report->options->redact, value->address);
    goc_put_int_if(out, "goroutine", view->call != NULL, (int64_t)view->goroutine);
    goc_put_int_if(out, "frame_index", view->call != NULL, (int64_t)view->frame);
    goc_describe_call(out, "frame", view->call);
    goc_end_record(out);
}

static void present(const struct goc_report *report, const void *prepared, struct goc_doc *doc)
{
    const struct view *view = prepared;
    goc_begin_section(doc, "");
    for (const char *line = view->value.text; *line != '\0';) {
        int length = (int)strcspn(line, "\n");
        goc_line(doc, view->value.available ? GOC_DATA : GOC_DIM, "%.*s", length, line);
        line += length + (line[length] != '\0');
    }
    if (view->call != NULL && report->options->frame < 0) {
        goc_say(doc, GOC_DIM, "// goroutine %" PRIu64 ", frame %zu: ", view->goroutine, view->frame);
        goc_say_call(doc, view->call);
        goc_end_line(doc);
    }
    goc_end_section(doc);
}

const struct goc_section goc_value_section = { prepare, describe, present, write_raw };
