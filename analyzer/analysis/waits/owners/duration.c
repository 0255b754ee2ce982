#include "analyzer/analysis/waits/owners/duration.h"

#include "analyzer/extract/goroutines.h"
#include "analyzer/runtime/sched/timers.h"
#include "analyzer/runtime/stack/unwind.h"

enum {
    MAX_FRAMES_TO_LOCK = 8,
    MAX_FRAME_BYTES = 512,
};

static const int64_t max_clock_lag = INT64_C(10000000000);
static const int64_t soon = 20000000;

/*
 * lockSlow keeps the time at which it began to wait in its frame. Any other word there that could be a time only makes
 * the wait seem shorter, since the latest is taken.
 */
static int64_t began_to_wait(struct goc_runtime *rt, const struct goc_g *g, int64_t now)
{
    struct goc_unwinder u;
    int64_t latest = 0;
    goc_unwind_goroutine(&u, rt, g);
    for (int i = 0; i < MAX_FRAMES_TO_LOCK && goc_unwind_next(&u); i++) {
        const char *name = u.frame.site->func.name;
        if (name == NULL || !cf_has_suffix(name, "sync.(*Mutex).lockSlow") ||
            u.frame.varp - u.frame.sp > MAX_FRAME_BYTES)
            continue;
        for (cf_addr at = u.frame.sp; at + sizeof latest <= u.frame.varp; at += rt->arch->word_size) {
            uint64_t word;
            if (cf_mem_uint(rt->mem, at, sizeof word, &word) != CF_OK)
                return 0;
            if (word < (uint64_t)now + (uint64_t)max_clock_lag)
                latest = CF_MAX(latest, (int64_t)word);
        }
        break;
    }
    return latest;
}

/* A starving mutex is being passed down a long queue, so that its waiters are old although no hold is long. */
int64_t goc_lock_stalled_for(struct goc_runtime *rt, const struct goc_resource *lock)
{
    int64_t now;
    int64_t longest = 0;
    unsigned queues_seen = 0;
    if (goc_latest_time(rt, &now) != CF_OK || (lock->kind != GOC_WAIT_RWMUTEX && lock->mutex.starving))
        return 0;
    for (const struct goc_waiter *waiter = lock->waiters; waiter != NULL; waiter = waiter->next) {
        bool is_first = (queues_seen >> waiter->op & 1) == 0;
        queues_seen |= 1U << waiter->op;
        int64_t began = is_first && waiter->op == GOC_OP_LOCK ? began_to_wait(rt, waiter->g, now) : 0;
        began = began > 0 ? began : waiter->g->wait_since;
        if (is_first && began > 0)
            longest = CF_MAX(longest, now - began);
    }
    return longest;
}

size_t goc_count_active(struct goc_runtime *rt, const struct goc_waits *waits)
{
    size_t count = 0;
    CF_EACH (group, &goc_all_goroutines(rt, NULL)->groups) {
        const struct goc_goroutine *first = (*group)->members.items[0];
        if (first->system || (first->status != GOC_STATUS_RUNNING && first->status != GOC_STATUS_RUNNABLE))
            continue;
        CF_EACH (member, &(*group)->members) {
            const struct goc_m *m = (*member)->g->m;
            count += m == NULL || (m->dying == 0 && m->throwing == 0);
        }
    }
    CF_EACH (resource, &waits->resources) {
        int64_t left;
        count += (*resource)->kind == GOC_WAIT_SLEEP && goc_time_until(rt, (*resource)->due, &left) && left < soon;
    }
    return count;
}
