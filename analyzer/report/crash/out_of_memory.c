#include "analyzer/report/crash/out_of_memory.h"

#include "analyzer/report/heap/suspects.h"

void goc_describe_out_of_memory(struct goc_sink *out, const struct goc_out_of_memory_view *view)
{
    if (view == NULL) {
        goc_put_null(out, "out_of_memory");
        return;
    }
    goc_begin_record(out, "out_of_memory");
    goc_put_int_if(out, "request_bytes", view->request != 0, (int64_t)view->request);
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

static void present_next_step(const struct goc_report *report, struct goc_doc *doc,
                              const struct goc_out_of_memory_view *view)
{
    const struct goc_identity *identity = report->snapshot.identity;
    if (view->has_roots) {
        bool shared = view->root_name == NULL;
        goc_say(doc, GOC_STRONG, "  %s", goc_human_size(view->root_bytes).text);
        goc_say(doc, GOC_PLAIN, " held by ");
        goc_line(doc, shared ? GOC_PLAIN : GOC_TYPE, "%s", shared ? "several roots together" : view->root_name);
    }
    const struct goc_heap_view *heap = goc_view_of(report, GOC_SECTION_HEAP);
    if (heap != NULL && heap->suspects.all.len > 0) /* which follow, each with its own next step */
        return;
    goc_say(doc, GOC_PLAIN, "  next: ");
    goc_line(doc, GOC_COMMAND, "gocore heap%s %s %s", view->has_census ? " --tree" : "",
             as_argument(report, identity->shrunk ? NULL : identity->core_path, "CORE"),
             as_argument(report, identity->binary_path, "BINARY"));
}

void goc_present_out_of_memory(const struct goc_report *report, struct goc_doc *doc,
                               const struct goc_out_of_memory_view *view)
{
    if (view == NULL)
        return;
    if (view->request != 0)
        goc_say(doc, GOC_STRONG, "  allocating %s failed", goc_human_size(view->request).text);
    else
        goc_say(doc, GOC_PLAIN, "  %s",
                report->snapshot.verdict->ending.for_memory ? "it reached the limit" : "an allocation failed");
    if (view->has_stats)
        goc_say(doc, GOC_PLAIN, ", with %s of objects and %s of stacks in use", goc_human_size(view->heap_bytes).text,
                goc_human_size(view->stack_bytes).text);
    goc_end_line(doc);
    present_next_step(report, doc, view);
}
