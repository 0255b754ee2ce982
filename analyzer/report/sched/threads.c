#include "analyzer/extract/threads.h"
#include "analyzer/report/common/frames.h"
#include "analyzer/report/signals/signals.h"

#include <inttypes.h>

enum {
    STACK_LINES = 12
};

/* In a digest, the goroutines say it all. */
static bool is_presented(const struct goc_report *report)
{
    return report->target->rt == NULL || goc_goroutines(report->target->rt)->incomplete || report->options->all ||
           (!report->digest && (report->sections & GOC_SECTION_SCHED) != 0);
}

static enum cf_status prepare(struct goc_report *report, struct cf_error *error, const void **prepared)
{
    (void)prepared;
    return goc_threads(report->target) != NULL
               ? CF_OK
               : cf_fail(error, CF_NO_MEMORY, "out of memory while reading the threads");
}

static void describe_thread(const struct goc_report *report, struct goc_sink *out, const struct goc_thread *thread)
{
    const struct cf_thread *kernel = thread->thread;
    const struct goc_g *g = thread->m != NULL ? thread->m->g : NULL;
    goc_begin_record(out, NULL);
    goc_put_int(out, "id", kernel->id);
    goc_put_text(out, "name", kernel->name);
    goc_put_bool(out, "signalled", kernel == report->target->process->signalled);
    goc_put_addr_if(out, "pc", kernel->has_regs, kernel->regs.pc);
    goc_put_addr_if(out, "sp", kernel->has_regs,
                    cf_regs_get(&kernel->regs, report->target->process->abi->arch->sp_reg));
    goc_put_int_if(out, "m", thread->m != NULL, thread->m != NULL ? thread->m->id : 0);
    goc_put_count_if(out, "goroutine", g != NULL, g != NULL ? g->id : 0);
    goc_describe_stack(out, thread->stack);
    goc_describe_thread_signals(out, report, thread);
    goc_end_record(out);
}

static void describe(const struct goc_report *report, const void *prepared, struct goc_sink *out)
{
    (void)prepared;
    goc_begin_list(out, "threads");
    CF_EACH (thread, &goc_threads(report->target)->all)
        describe_thread(report, out, thread);
    goc_end_list(out);
}

static void present_thread(const struct goc_report *report, struct goc_doc *doc, const struct goc_thread *thread)
{
    const struct cf_thread *kernel = thread->thread;
    goc_begin_group(doc);
    goc_say(doc, GOC_STRONG, "thread %" PRId64, kernel->id);
    if (kernel->name != NULL) {
        goc_say(doc, GOC_PLAIN, " ");
        goc_say(doc, GOC_DATA, "(%s)", kernel->name);
    }
    if (thread->m != NULL)
        goc_say(doc, GOC_PLAIN, ", M %" PRId64, thread->m->id);
    if (thread->m != NULL && thread->m->g != NULL)
        goc_say(doc, GOC_PLAIN, ", goroutine %" PRIu64, thread->m->g->id);
    if (kernel->has_regs)
        goc_say(doc, GOC_DIM, ", pc 0x%" PRIx64 ", sp 0x%" PRIx64, kernel->regs.pc,
                cf_regs_get(&kernel->regs, report->target->process->abi->arch->sp_reg));
    goc_line(doc, GOC_PLAIN, "%s", kernel == report->target->process->signalled ? ", took the last signal" : "");
    goc_present_stack_top(doc, thread->stack, report->options->all, report->options->all ? SIZE_MAX : STACK_LINES);
    goc_end_group(doc);
}

static void present(const struct goc_report *report, const void *prepared, struct goc_doc *doc)
{
    (void)prepared;
    const struct goc_threads *threads = goc_threads(report->target);
    if (!is_presented(report) || threads->all.len == 0)
        return;
    goc_begin_section(doc, "Threads");
    CF_EACH (thread, &threads->all) {
        if (thread != threads->all.items)
            goc_end_line(doc);
        present_thread(report, doc, thread);
    }
    goc_end_section(doc);
}

const struct goc_section goc_threads_section = { .prepare = prepare, .describe = describe, .present = present };
