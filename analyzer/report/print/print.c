/* The section of `gocore print`. */
#include "analyzer/analysis/print/print.h"
#include "analyzer/report/common/frames.h"
#include "analyzer/report/common/locals.h"
#include "analyzer/runtime/data/interface.h"
#include "analyzer/values/expr/evaluate.h"

#include <inttypes.h>

enum {
    RAW_CHUNK = 1 << 16
};

static const struct goc_format_limits print_limits = { .depth = 5, .length = 64, .text = 1024, .total = 1 << 16 };

static const struct goc_answer *answer_of(const struct goc_report *report)
{
    return cf_map_get(&report->target->memo, (uintptr_t)&goc_value_section);
}

static const char *text_of(const struct goc_report *report, size_t width)
{
    struct goc_format_limits limits = goc_chosen_limits(report->options, print_limits);
    limits.width = width;
    return goc_format_value(report->target->rt, report->target->query->arena, answer_of(report)->value, &limits);
}

static enum cf_status find_bytes(const struct goc_report *report, struct cf_error *error, struct goc_elements *out)
{
    struct goc_value value = answer_of(report)->value;
    if (report->options->redact)
        return cf_fail(error, CF_USAGE, "--raw writes the program's data, so it does not go with --redact");
    if (goc_dynamic_value(value).status == CF_OK)
        value = goc_dynamic_value(value);
    if (value.type->kind == GOC_KIND_POINTER && goc_deref(value).status == CF_OK)
        value = goc_deref(value);
    enum goc_kind kind = value.type->kind;
    if (kind != GOC_KIND_STRING && ((kind != GOC_KIND_SLICE && kind != GOC_KIND_ARRAY) ||
                                    goc_type_parts(value.type)->elem->kind != GOC_KIND_UINT8))
        return cf_fail(error, CF_INVALID, "--raw needs a string, or a slice or array of bytes, not a %s",
                       value.type->name);
    enum cf_status status = goc_read_elements(value, out);
    if (status == CF_OK && report->options->length >= 0)
        out->count = CF_MIN(out->count, (uint64_t)report->options->length);
    struct cf_bytes bytes;
    for (uint64_t at = 0; status == CF_OK && at < out->count; at += RAW_CHUNK)
        status = goc_read_bytes(goc_element(out, at), CF_MIN(out->count - at, (uint64_t)RAW_CHUNK), &bytes);
    if (status != CF_OK)
        return cf_fail(error, status, "cannot read the bytes: %s",
                       status == CF_UNAVAILABLE ? "unavailable here" : cf_status_text(status));
    return CF_OK;
}

/* A wrong address is the user's error; a core that lacks part of a value gives a partial report. */
static enum cf_status check_readable(const struct goc_report *report, struct cf_error *error)
{
    struct goc_runtime *rt = report->target->rt;
    struct goc_value value = answer_of(report)->value;
    struct cf_bytes first;
    enum cf_status status = goc_has_address(value) ? goc_read_bytes(value, CF_MIN(value.type->size, 1), &first) : CF_OK;
    if (status == CF_UNMAPPED)
        return cf_fail(error, status, "cannot read the %s at 0x%" PRIx64 ": unmapped", value.type->name, value.addr);
    struct goc_format_limits limits = goc_chosen_limits(report->options, print_limits);
    status = goc_value_loss(rt, value, &limits);
    if (status != CF_OK)
        cf_damage_missing(rt->query->damage, "part of the value is not in the core: %s", cf_status_text(status));
    return CF_OK;
}

static enum cf_status prepare(struct goc_report *report, struct cf_error *error, const void **prepared)
{
    (void)prepared;
    struct goc_target *target = report->target;
    const struct goc_report_options *options = report->options;
    struct goc_answer *answer = CF_NEW(target->query->arena, struct goc_answer, 1);
    if (answer == NULL ||
        cf_map_put(target->query->arena, &target->memo, (uintptr_t)&goc_value_section, answer) != CF_OK)
        return cf_fail(error, CF_NO_MEMORY, "out of memory");
    struct goc_print_request request = { options->expression, options->goroutine, options->frame };
    enum cf_status status = goc_answer_print(target, request, error, answer);
    if (status != CF_OK)
        return status == CF_NO_MEMORY ? cf_fail(error, status, "out of memory") : status;
    struct goc_elements bytes;
    return options->raw ? find_bytes(report, error, &bytes) : check_readable(report, error);
}

static enum cf_status write_raw(const struct goc_report *report, const void *prepared, FILE *stream,
                                struct cf_error *error)
{
    (void)prepared;
    struct goc_elements all = { 0 };
    struct cf_bytes bytes;
    CF_TRY(find_bytes(report, error, &all));
    for (uint64_t at = 0; at < all.count && !ferror(stream); at += RAW_CHUNK) {
        CF_TRY(goc_read_bytes(goc_element(&all, at), CF_MIN(all.count - at, (uint64_t)RAW_CHUNK), &bytes));
        (void)fwrite(bytes.data, 1, bytes.size, stream); /* whoever closes the stream reports its error */
    }
    return CF_OK;
}

static const struct goc_call *call_of(const struct goc_report *report)
{
    const struct goc_answer *answer = answer_of(report);
    return answer->g != NULL ? &goc_stack_of(report->target->rt, answer->g)->calls[answer->frame] : NULL;
}

static void describe(const struct goc_report *report, const void *prepared, struct goc_sink *out)
{
    (void)prepared;
    const struct goc_answer *answer = answer_of(report);
    const char *text = text_of(report, 0);
    bool available = answer->available && strcmp(text, GOC_UNAVAILABLE) != 0;
    uint64_t length = 0;
    bool has_length = !report->options->redact && goc_value_length(report->target->rt, answer->value, &length) == CF_OK;
    goc_begin_record(out, "value");
    goc_put_text(out, "expression", report->options->expression);
    goc_put_name(out, "type", answer->value.type->name);
    goc_put_bool(out, "available", available);
    goc_put_text(out, "value", available ? text : NULL);
    goc_put_int_if(out, "len", has_length, (int64_t)length);
    goc_put_addr_if(out, "address", goc_has_address(answer->value) && !report->options->redact, answer->value.addr);
    goc_put_int_if(out, "goroutine", answer->g != NULL, answer->g != NULL ? (int64_t)answer->g->id : 0);
    goc_put_int_if(out, "frame_index", answer->g != NULL, (int64_t)answer->frame);
    goc_describe_call(out, "frame", call_of(report));
    goc_end_record(out);
}

static void present(const struct goc_report *report, const void *prepared, struct goc_doc *doc)
{
    (void)prepared;
    enum {
        WIDTH = 100
    };
    const struct goc_answer *answer = answer_of(report);
    const char *line = answer->available ? text_of(report, report->options->redact ? 0 : WIDTH) : GOC_UNAVAILABLE;
    goc_begin_section(doc, "");
    while (*line != '\0') {
        int length = (int)strcspn(line, "\n");
        goc_line(doc, answer->available ? GOC_DATA : GOC_DIM, "%.*s", length, line);
        line += length + (line[length] != '\0');
    }
    if (answer->g != NULL && report->options->frame < 0) {
        goc_say(doc, GOC_DIM, "// goroutine %" PRIu64 ", frame %zu: ", answer->g->id, answer->frame);
        goc_say_call(doc, call_of(report));
        goc_end_line(doc);
    }
    goc_end_section(doc);
}

const struct goc_section goc_value_section = { prepare, describe, present, write_raw };
