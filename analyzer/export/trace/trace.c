#include "analyzer/export/trace/trace.h"
#include "analyzer/values/format/literal.h"

#include <inttypes.h>

static void append_frames(struct cf_text *out, struct cf_bytes frames)
{
    static const char *const fields[GOC_FRAME_FIELDS] = { "\n\tpc", " func", " file", " line" };
    struct cf_cursor cursor = cf_cursor_at(frames, 0, false);
    for (size_t i = 0; cf_cursor_left(&cursor) > 0; i++)
        cf_text_printf(out, "%s=%" PRIu64, fields[i % GOC_FRAME_FIELDS], cf_cursor_uleb(&cursor));
}

static void append_event_text(struct cf_text *out, const struct goc_event *event, struct cf_bytes trailer)
{
    const struct goc_event_spec *spec = goc_event_spec(event->type);
    cf_text_append(out, spec->name, strlen(spec->name));
    for (size_t i = 0, count = goc_event_arg_count(spec); i < count; i++)
        cf_text_printf(out, " %s=%" PRIu64, spec->args[i], event->args[i]);
    if (event->type == GOC_EV_STACK) {
        append_frames(out, trailer);
    } else if (trailer.size > 0) {
        cf_text_printf(out, "\n\tdata=");
        goc_append_quoted(out, trailer);
    }
    cf_text_append(out, "\n", 1);
}

static void append_batch_text(struct cf_text *out, const struct goc_batch *batch)
{
    struct goc_event event = goc_batch_header(batch);
    struct cf_bytes trailer = batch->experiment != 0 ? batch->payload : (struct cf_bytes){ 0 };
    append_event_text(out, &event, trailer);
    struct cf_cursor cursor = cf_cursor_at(batch->payload, 0, false);
    while (batch->experiment == 0 && goc_event_read(&cursor, &event, &trailer))
        append_event_text(out, &event, trailer);
}

static void append_batch(struct cf_text *out, const struct goc_batch *batch)
{
    struct goc_event header = goc_batch_header(batch);
    goc_event_append(out, &header);
    if (batch->experiment != 0)
        goc_varint_append(out, batch->payload.size);
    if (batch->payload.size > 0)
        cf_text_append(out, batch->payload.data, batch->payload.size);
}

enum cf_status goc_trace_write(const struct goc_trace *trace, bool text, FILE *stream)
{
    static const struct goc_event end_mark = { GOC_EV_END_OF_GENERATION };
    if (!text)
        fprintf(stream, "go 1.%d trace%c%c%c", trace->version, 0, 0, 0);

    struct cf_arena arena = { 0 };
    struct cf_text out = cf_text_begin(&arena);
    const struct goc_batch *batches = trace->batches.all.items;
    for (size_t i = 0, count = trace->batches.all.len; i < count && !out.failed && !ferror(stream); i++) {
        out.len = 0;
        (text ? append_batch_text : append_batch)(&out, &batches[i]);
        bool last = i + 1 == count || batches[i + 1].generation != batches[i].generation;
        if (last && goc_trace_has_event(trace->version, GOC_EV_END_OF_GENERATION)) {
            if (text)
                append_event_text(&out, &end_mark, (struct cf_bytes){ 0 });
            else
                goc_event_append(&out, &end_mark);
        }
        if (!out.failed)
            fwrite(out.data, 1, out.len, stream);
    }
    cf_arena_fini(&arena);
    return out.failed ? CF_NO_MEMORY : CF_OK;
}
