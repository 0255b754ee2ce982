#include "analyzer/report/crash/out_of_memory.h"

#include "analyzer/analysis/crash/out_of_memory.h"
#include "analyzer/analysis/heap/census.h"
#include "analyzer/runtime/heap/memstats.h"

static bool applies(const struct goc_report *report)
{
    return report->target->rt != NULL && goc_ran_out_of_memory(goc_verdict(report->target));
}

void goc_describe_out_of_memory(const struct goc_report *report, struct goc_sink *out)
{
    if (!applies(report)) {
        goc_put_null(out, "out_of_memory");
        return;
    }
    uint64_t request = goc_failed_request(report->target);
    goc_begin_record(out, "out_of_memory");
    goc_put_int_if(out, "request_bytes", request != 0, (int64_t)request);
    goc_put_name(out, "next_command", "gocore heap");
    goc_end_record(out);
}

/* The path itself where it can be pasted into a shell as it is. */
static const char *as_argument(const struct goc_report *report, const char *path, const char *placeholder)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-+,@";
    bool usable = !report->options->redact && path != NULL && path[0] != '-' && path[strspn(path, plain)] == '\0';
    return usable ? path : placeholder;
}

static void present_next_step(const struct goc_report *report, struct goc_doc *doc)
{
    struct goc_target *target = report->target;
    const struct goc_census *census = report->options->heap ? goc_census(target) : NULL;
    if (census != NULL && census->roots.len > 0) {
        const struct goc_root *top = census->roots.items[0];
        bool shared = census->shared.bytes > top->retained.bytes;
        goc_say(doc, GOC_STRONG, "  %s", goc_human_size(shared ? census->shared.bytes : top->retained.bytes).text);
        goc_say(doc, GOC_PLAIN, " held by ");
        goc_line(doc, shared ? GOC_PLAIN : GOC_TYPE, "%s", shared ? "several roots together" : top->name);
    }
    goc_say(doc, GOC_PLAIN, "  next: ");
    goc_line(doc, GOC_COMMAND, "gocore heap%s %s %s", census != NULL ? " --tree" : "",
             as_argument(report, target->process->shrunk ? NULL : target->core_path, "CORE"),
             as_argument(report, target->binary_path, "BINARY"));
}

void goc_present_out_of_memory(const struct goc_report *report, struct goc_doc *doc)
{
    if (!applies(report))
        return;
    uint64_t request = goc_failed_request(report->target);
    const struct goc_memstats *stats = goc_memstats(report->target->rt);
    if (request != 0)
        goc_say(doc, GOC_STRONG, "  allocating %s failed", goc_human_size(request).text);
    else
        goc_say(doc, GOC_PLAIN, "  an allocation failed");
    if (stats != NULL)
        goc_say(doc, GOC_PLAIN, ", with %s of objects and %s of stacks in use",
                goc_human_size(stats->value[GOC_STAT_HEAP_ALLOC]).text,
                goc_human_size(stats->value[GOC_STAT_STACK_INUSE]).text);
    goc_end_line(doc);
    present_next_step(report, doc);
}
