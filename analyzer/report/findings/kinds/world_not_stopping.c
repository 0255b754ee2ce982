/* The runtime waits to stop the world, as for a collection, and one goroutine does not let go of its P. */
#include "analyzer/extract/goroutines.h"
#include "analyzer/extract/threads.h"
#include "analyzer/report/common/frames.h"
#include "analyzer/report/findings/kinds/finding.h"
#include "analyzer/report/sched/view.h"
#include "analyzer/snapshot/hang.h"

#include <inttypes.h>

struct holdup {
    const struct goc_goroutine *holder;
    const struct goc_goroutine *stopper;
    int64_t p;
    bool in_raw_call;
    bool blocks_preemption;
};

/* In a handler all signals are blocked, so the thread's own mask is the one that the outermost handler saved. */
static bool blocks_preemption(struct goc_target *target, const struct goc_m *m)
{
    const struct goc_thread *thread = m->thread != NULL ? goc_thread_of(target, m->thread) : NULL;
    if (thread == NULL || (thread->signal_frames.len == 0 && !m->thread->has_signal_sets))
        return false;
    const struct cf_sigset *mask = thread->signal_frames.len > 0
                                       ? &thread->signal_frames.items[thread->signal_frames.len - 1].context.mask
                                       : &m->thread->blocked;
    for (int number = 1; number < 32; number++) {
        const char *name = cf_signal_name(target->process->abi->os, number);
        if (name != NULL && strcmp(name, "SIGURG") == 0)
            return cf_sigset_has(mask, number);
    }
    return false;
}

static bool is_in_raw_call(const struct goc_stack *stack)
{
    for (size_t i = 0; i < stack->len; i++) {
        const char *function = stack->calls[i].location->function;
        if (function != NULL && strstr(function, ".RawSyscall") != NULL)
            return true;
    }
    return false;
}

/* A stop takes microseconds, so a core is seldom caught in one that is going to end. Still, one can be. */
static enum cf_status add_holdup(struct goc_finder *finder, const struct goc_sched *sched, const struct goc_p *p,
                                 bool is_last)
{
    struct goc_target *target = finder->report->target;
    struct holdup *holdup = CF_NEW(finder->arena, struct holdup, 1);
    if (holdup == NULL || (holdup->holder = goc_goroutine_of(target->rt, p->m->g)) == NULL ||
        (holdup->stopper = goc_goroutine_of(target->rt, sched->stopper)) == NULL)
        return CF_NO_MEMORY;
    holdup->p = p->id;
    holdup->in_raw_call = is_in_raw_call(holdup->holder->stack);
    holdup->blocks_preemption = blocks_preemption(target, p->m);
    bool has_reason = holdup->in_raw_call || holdup->blocks_preemption;
    if (!has_reason && !is_last)
        return CF_OK;
    struct goc_finding finding = { has_reason ? GOC_LIKELY : GOC_POSSIBLE, holdup,
                                   goc_waiting_call(holdup->holder->stack), .next = "gocore sched" };
    CF_TRY(CF_PUSH(finder->arena, &finding.goroutines.all, holdup->holder->id));
    CF_TRY(CF_PUSH(finder->arena, &finding.victims.all, holdup->stopper->id));
    return goc_add_finding(finder, finding);
}

static bool holds_out(const struct goc_sched *sched, const struct goc_p *p)
{
    return p->status != NULL && strcmp(p->status, "running") == 0 && p->m != NULL && p->m->g != NULL &&
           p->m->g != sched->stopper && !p->m->g->system && p->m->g->status == GOC_STATUS_RUNNING;
}

static enum cf_status find(struct goc_finder *finder)
{
    const struct goc_sched_view *view = goc_view_of(finder->report, GOC_SECTION_SCHED);
    if (view == NULL || view->sched->stopper == NULL || !goc_may_have_hung(finder->report->snapshot.verdict))
        return CF_OK;
    size_t count = 0;
    CF_EACH (p, &view->sched->ps)
        count += holds_out(view->sched, p);
    CF_EACH (p, &view->sched->ps)
        if (holds_out(view->sched, p))
            CF_TRY(add_holdup(finder, view->sched, p, count == 1));
    return CF_OK;
}

static void present(const struct goc_report *report, const struct goc_finding *finding, struct goc_doc *doc)
{
    (void)report;
    const struct holdup *holdup = finding->subject;
    const struct goc_stack *stack = holdup->stopper->stack;
    bool collects =
        goc_find_call(stack, "runtime.gcStart") != NULL || goc_find_call(stack, "runtime.gcMarkDone") != NULL;
    goc_begin_finding(doc, finding->certainty, "STALL");
    goc_say(doc, GOC_STRONG, ": goroutine %" PRIu64, holdup->holder->id);
    if (finding->call != NULL) {
        goc_say(doc, GOC_PLAIN, " in ");
        goc_say_call(doc, finding->call);
    }
    goc_line(doc, GOC_PLAIN, " keeps the world from stopping");
    goc_say(doc, GOC_PLAIN, "goroutine %" PRIu64, holdup->stopper->id);
    if (goc_waiting_call(stack) != NULL) {
        goc_say(doc, GOC_PLAIN, " in ");
        goc_say_call(doc, goc_waiting_call(stack));
    }
    goc_line(doc, GOC_PLAIN, " waits to stop the world%s, and no other goroutine can run until it has",
             collects ? " for a garbage collection" : "");
    goc_line(doc, GOC_PLAIN, "it has not given up P %" PRId64 "%s", holdup->p,
             holdup->in_raw_call ? ": a raw system call keeps its P" : "");
    if (holdup->blocks_preemption)
        goc_line(doc, GOC_PLAIN, "its thread blocks SIGURG, so the runtime cannot preempt it");
    goc_end_group(doc);
}

const struct goc_finding_kind goc_world_not_stopping_finding = { "world_not_stopping",
                                                                 GOC_SECTION_CRASH | GOC_SECTION_SCHED, find, present };
