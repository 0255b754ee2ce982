/* The `threads` section, for scripts. */
#include "analyzer/report/common/frames.h"
#include "analyzer/report/sched/threads.h"
#include "analyzer/report/signals/signals.h"

static void describe_thread(const struct goc_report *report, const struct goc_threads_view *view, struct goc_sink *out,
                            const struct goc_thread *thread)
{
    const struct cf_thread *kernel = thread->thread;
    goc_begin_record(out, NULL);
    goc_put_int(out, "id", kernel->id);
    goc_put_text(out, "name", kernel->name);
    goc_put_bool(out, "signalled", thread->signal != NULL);
    goc_put_addr_if(out, "pc", kernel->has_regs, kernel->regs.pc);
    goc_put_addr_if(out, "sp", kernel->has_regs, cf_regs_get(&kernel->regs, view->process->abi->arch->sp_reg));
    goc_put_int_if(out, "m", thread->has_m, thread->m_id);
    goc_put_count_if(out, "goroutine", thread->has_goroutine, thread->goroutine_id);
    goc_describe_stack(out, thread->stack);
    goc_describe_thread_signals(out, report, thread);
    goc_end_record(out);
}

void goc_describe_threads(const struct goc_report *report, const void *prepared, struct goc_sink *out)
{
    const struct goc_threads_view *view = prepared;
    goc_begin_list(out, "threads");
    CF_EACH (thread, &view->threads->all)
        describe_thread(report, view, out, thread);
    goc_end_list(out);
}
