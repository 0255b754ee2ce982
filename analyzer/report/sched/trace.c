/* Says that the core holds an execution trace, and how to get it. */
#include "analyzer/export/trace/recover.h"
#include "analyzer/report/common/section.h"

/* There is no view unless a trace was being taken. */
static enum cf_status prepare(struct goc_report *report, struct cf_error *error, const void **prepared)
{
    struct goc_trace_summary trace;
    if (report->target->rt == NULL || !goc_trace_summarize(report->target->rt, &trace))
        return CF_OK;
    *prepared = cf_arena_copy(report->target->query->arena, &trace, sizeof trace);
    return *prepared != NULL ? CF_OK : cf_fail(error, CF_NO_MEMORY, "out of memory");
}

static void describe(const struct goc_report *report, const void *prepared, struct goc_sink *out)
{
    (void)report;
    const struct goc_trace_summary *trace = prepared;
    if (trace == NULL) {
        goc_put_null(out, "trace");
        return;
    }
    goc_begin_record(out, "trace");
    goc_put_bool(out, "flight_recorder", trace->flight_recorder);
    goc_put_count(out, "generations", trace->generations);
    goc_put_count(out, "bytes", trace->bytes);
    goc_end_record(out);
}

static void present(const struct goc_report *report, const void *prepared, struct goc_doc *doc)
{
    (void)report;
    const struct goc_trace_summary *trace = prepared;
    if (trace == NULL)
        return;
    goc_begin_section(doc, "Execution trace");
    if (trace->flight_recorder)
        goc_line(doc, GOC_PLAIN,
                 "A flight recorder was running, with %s finished generation%s (%s) and the current one.",
                 goc_human_count(trace->generations).text, goc_plural(trace->generations),
                 goc_human_size(trace->bytes).text);
    else
        goc_line(doc, GOC_PLAIN, "trace.Start was running; the events that it had not written yet are in memory.");
    goc_say(doc, GOC_DIM, "For go tool trace: ");
    goc_line(doc, GOC_COMMAND, "gocore export --to trace -o last.trace");
    goc_end_section(doc);
}

const struct goc_section goc_trace_section = { .prepare = prepare, .describe = describe, .present = present };
