#include "analyzer/analysis/waits/stuck/activity.h"

#include "analyzer/analysis/waits/stuck/idioms.h"
#include "analyzer/extract/goroutines.h"
#include "analyzer/runtime/sched/timers.h"

static bool waits_for_signal(const struct goc_resource_details *details, const struct goc_blocked *blocked)
{
    for (const struct goc_waiter *waiter = blocked->cases; waiter != NULL; waiter = waiter->next_case) {
        const struct goc_type *element = details[waiter->resource->index].element;
        if (element != NULL && strcmp(element->name, "os.Signal") == 0)
            return true;
    }
    return false;
}

static enum goc_activity activity_of(const struct goc_waits *waits, const struct goc_resource_details *details,
                                     const struct goc_g *g)
{
    const struct goc_blocked *blocked = goc_blocked_of(waits, g);
    if (goc_needs_other_goroutine(waits, details, g))
        return waits_for_signal(details, blocked) ? GOC_TICKING : GOC_BLOCKED;
    if (!blocked->parked || blocked->cases == NULL)
        return g->status == GOC_STATUS_SYSCALL ? GOC_LISTENING : GOC_RUNNING;
    enum goc_wait_kind kind = blocked->cases->resource->kind;
    return kind == GOC_WAIT_SLEEP ? GOC_SLEEPING : kind >= GOC_WAIT_SEMAPHORE ? GOC_LISTENING : GOC_TICKING;
}

/* These do nothing for the program: they pass signals on, or have just sent the one that made the core. */
static bool is_onlooker(const struct goc_stack_group *group)
{
    return group->members.items[0]->system || goc_find_call(group->stack, "os/signal.loop") != NULL ||
           goc_find_call(group->stack, "syscall.Kill") != NULL ||
           goc_find_call(group->stack, "os.(*Process).Signal") != NULL;
}

/* Goes through the program's own frames of all sleepers, each call once. */
static enum goc_activity activity_of_sleepers(struct goc_runtime *rt, const struct goc_waits *waits,
                                              const uint8_t *by_goroutine)
{
    struct cf_arena arena = { 0 };
    struct cf_map seen = { 0 };
    enum goc_sequel most = GOC_SEQUEL_NONE;
    CF_EACH (group, &goc_all_goroutines(rt, NULL)->groups) {
        const struct goc_stack *stack = (*group)->stack;
        if (by_goroutine[goc_g_index(waits, (*group)->members.items[0]->g)] != GOC_SLEEPING)
            continue;
        for (size_t i = 0; i < stack->len && most != GOC_SEQUEL_ANYTHING; i++) {
            const struct goc_site *site = stack->calls[i].site;
            if (site == NULL || stack->calls[i].system || goc_is_standard_location(stack->calls[i].location) ||
                cf_map_get(&seen, site->pc) != NULL || cf_map_put(&arena, &seen, site->pc, site) != CF_OK ||
                goc_spend(rt->query, 1) != CF_OK)
                continue;
            enum goc_sequel sequel = goc_sequel_of(rt, site);
            most = CF_MAX(most, sequel);
        }
    }
    cf_arena_fini(&arena);
    return most == GOC_SEQUEL_ANYTHING ? GOC_TICKING : most == GOC_SEQUEL_LIBRARY ? GOC_POLLING : GOC_SLEEPING;
}

enum goc_activity goc_find_activity(struct goc_runtime *rt, const struct goc_waits *waits,
                                    const struct goc_resource_details *details, const struct goc_g *ending,
                                    uint8_t *by_goroutine)
{
    enum goc_activity most = GOC_BLOCKED;
    bool any_blocked = false;
    CF_EACH (group, &goc_all_goroutines(rt, NULL)->groups) {
        bool onlooker = is_onlooker(*group);
        CF_EACH (member, &(*group)->members) {
            enum goc_activity activity = activity_of(waits, details, (*member)->g);
            by_goroutine[goc_g_index(waits, (*member)->g)] = (uint8_t)activity;
            any_blocked |= activity == GOC_BLOCKED;
            if (!onlooker && (*member)->g != ending)
                most = CF_MAX(most, activity);
        }
    }
    const struct goc_timers *timers = goc_timers(rt);
    CF_EACH (timer, &timers->all)
        if (timer->kind == GOC_TIMER_FUNCTION)
            most = CF_MAX(most, GOC_TICKING);
    return most == GOC_SLEEPING && any_blocked ? activity_of_sleepers(rt, waits, by_goroutine) : most;
}
