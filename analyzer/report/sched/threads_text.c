/* The `threads` section, for people. */
#include "analyzer/report/common/frames.h"
#include "analyzer/report/sched/threads.h"

#include <inttypes.h>

enum {
    STACK_LINES = 12
};

/* A digest leaves the threads out, unless there are goroutines that could not be read. */
static bool is_presented(const struct goc_report *report, const struct goc_threads_view *view)
{
    return !view->goroutines_known || report->options->all ||
           (!report->digest && (report->sections & GOC_SECTION_SCHED) != 0);
}

static void present_thread(const struct goc_report *report, const struct goc_threads_view *view, struct goc_doc *doc,
                           const struct goc_thread *thread)
{
    const struct cf_thread *kernel = thread->thread;
    goc_begin_group(doc);
    goc_say(doc, GOC_STRONG, "thread %" PRId64, kernel->id);
    if (kernel->name != NULL) {
        goc_say(doc, GOC_PLAIN, " ");
        goc_say(doc, GOC_DATA, "(%s)", kernel->name);
    }
    if (thread->has_m)
        goc_say(doc, GOC_PLAIN, ", M %" PRId64, thread->m_id);
    if (thread->has_goroutine)
        goc_say(doc, GOC_PLAIN, ", goroutine %" PRIu64, thread->goroutine_id);
    if (kernel->has_regs)
        goc_say(doc, GOC_DIM, ", pc 0x%" PRIx64 ", sp 0x%" PRIx64, kernel->regs.pc,
                cf_regs_get(&kernel->regs, view->process->abi->arch->sp_reg));
    goc_line(doc, GOC_PLAIN, "%s", thread->signal != NULL ? ", took the last signal" : "");
    goc_present_stack_top(doc, thread->stack, report->options->all, report->options->all ? SIZE_MAX : STACK_LINES);
    goc_end_group(doc);
}

void goc_present_threads(const struct goc_report *report, const void *prepared, struct goc_doc *doc)
{
    const struct goc_threads_view *view = prepared;
    const struct goc_threads *threads = view->threads;
    if (!is_presented(report, view) || threads->all.len == 0)
        return;
    goc_begin_section(doc, "Threads");
    CF_EACH (thread, &threads->all) {
        if (thread != threads->all.items)
            goc_end_line(doc);
        present_thread(report, view, doc, thread);
    }
    goc_end_section(doc);
}
