#include "analyzer/analysis/waits/leaks/marking.h"

#include "analyzer/extract/threads.h"
#include "analyzer/runtime/sched/timers.h"

/* How much of a system stack to scan: enough to cover the scheduler's frames down to a timer's function. */
enum {
    SCHEDULER_STACK_BYTES = 4096
};

static enum cf_status list_opaque(struct goc_runtime *rt, const struct goc_waits *waits, struct cf_arena *arena,
                                  goc_addr_list *out)
{
    CF_EACH (resource, &waits->resources) {
        enum goc_wait_kind kind = (*resource)->kind;
        if (goc_is_lock(*resource) || kind == GOC_WAIT_GROUP || kind == GOC_WAIT_SEMAPHORE)
            for (const struct goc_waiter *waiter = (*resource)->waiters; waiter != NULL; waiter = waiter->next)
                CF_TRY(CF_PUSH(arena, out, waiter->sudog));
    }
    if (!goc_timers(rt)->incomplete)
        CF_EACH (heap, &goc_timers(rt)->heaps)
            CF_TRY(CF_PUSH(arena, out, *heap));
    return CF_OK;
}

static bool runs_timer(struct goc_target *target, const struct goc_m *m)
{
    const struct goc_thread *thread = m->thread != NULL && m->p != 0 ? goc_thread_of(target, m->thread) : NULL;
    return thread != NULL && (goc_find_call(thread->stack, "runtime.(*timer).unlockAndRun") != NULL ||
                              goc_find_call(thread->stack, "runtime.runOneTimer") != NULL);
}

/* A timer that is firing has left its heap, and only a thread's system stack knows of it. */
static enum cf_status add_timers(struct goc_target *target, struct goc_reach *reach)
{
    struct goc_runtime *rt = target->rt;
    const struct goc_timers *timers = goc_timers(rt);
    CF_EACH (timer, &timers->all)
        CF_TRY(goc_reach_add_pointer(reach, timer->addr));
    CF_EACH (m, &goc_goroutines(rt)->ms) {
        size_t size = runs_timer(target, m) ? SCHEDULER_STACK_BYTES : 0;
        for (size_t offset = rt->arch->word_size; offset < size; offset += rt->arch->word_size) {
            cf_addr pointer;
            if (cf_mem_word(rt->mem, m->g0_stack.end - offset, &pointer) == CF_OK)
                CF_TRY(goc_reach_add_pointer(reach, pointer));
        }
    }
    return CF_OK;
}

enum cf_status goc_open_waiter_reach(struct goc_target *target, const struct goc_waits *waits,
                                     const goc_addr_list *dead_globals, struct goc_reach **out)
{
    struct cf_arena arena = { 0 };
    goc_addr_list opaque = { 0 };
    struct goc_reach *reach = NULL;
    enum cf_status status = list_opaque(target->rt, waits, &arena, &opaque);
    for (size_t i = 0; status == CF_OK && i < dead_globals->len; i++)
        status = CF_PUSH(&arena, &opaque, dead_globals->items[i]);
    if (status == CF_OK)
        status = goc_reach_open(target, opaque.items, opaque.len, &reach);
    if (status == CF_OK)
        status = add_timers(target, reach);
    if (status == CF_OK)
        *out = reach;
    else
        goc_reach_close(reach);
    cf_arena_fini(&arena);
    return status;
}
