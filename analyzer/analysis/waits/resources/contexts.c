/* A channel does not point to its context, so contexts are looked for behind timers and on stacks. */
#include "analyzer/analysis/waits/resources/contexts.h"

#include "analyzer/analysis/lookup/stack_contexts.h"
#include "analyzer/extract/goroutines.h"
#include "analyzer/runtime/sched/timers.h"

enum {
    MAX_PROBES = 1 << 18,
    MAX_FAILURES = 4, /* among goroutines with the same stack, after which the rest are not searched */
};

struct search {
    struct goc_runtime *rt;
    const struct goc_waits *waits;
    const struct goc_goroutine_list *goroutines;
    struct goc_context *contexts; /* by resource */
    size_t probes;
};

/* Whether it looks like a Done channel, and its context has not been found yet. */
static bool could_be_done(const struct search *search, const struct goc_resource *resource)
{
    return resource != NULL && resource->waiters != NULL && resource->kind == GOC_WAIT_CHANNEL &&
           resource->channel.elem_size == 0 && resource->channel.cap == 0 &&
           search->contexts[resource->index].addr == 0;
}

static bool has_unmatched_case(const struct search *search, const struct goc_g *g)
{
    for (const struct goc_waiter *w = goc_blocked_of(search->waits, g)->cases; w != NULL; w = w->next_case)
        if (w->op == GOC_OP_RECEIVE && could_be_done(search, w->resource))
            return true;
    return false;
}

/* Notes that context and its parents, until `waiter`, if there is one, lacks no more. */
static void note_contexts(struct search *search, struct goc_value context, const struct goc_g *waiter)
{
    for (int i = 0; i < GOC_MAX_CONTEXT_CHAIN && context.status == CF_OK; i++, context = goc_parent_context(context)) {
        cf_addr done;
        if (!goc_is_derived_context(context.type) ||
            goc_read_word(goc_referent(goc_follow(context, "done")), 0, &done) != CF_OK)
            continue;
        const struct goc_resource *channel = goc_resource_at(search->waits, done);
        if (could_be_done(search, channel))
            search->contexts[channel->index] =
                (struct goc_context){ context.addr, goc_context_due(context), goc_context_children(context) };
        if (waiter != NULL && !has_unmatched_case(search, waiter))
            return;
    }
}

static size_t count_contexts(const struct search *search, const struct goc_g *g)
{
    size_t count = 0;
    for (const struct goc_waiter *w = goc_blocked_of(search->waits, g)->cases; w != NULL; w = w->next_case)
        count += search->contexts[w->resource->index].addr != 0;
    return count;
}

/* Gives the last slot of `holder` that led to a context of `waiter`. The channel vouches for a stale slot. */
static const struct goc_slot *search_stack(struct search *search, const struct goc_goroutine *holder,
                                           const struct goc_g *waiter)
{
    const struct goc_slot *found = NULL;
    const struct goc_slots *slots = goc_slots_of(search->rt, holder);
    size_t count = count_contexts(search, waiter);
    CF_EACH (frame, &slots->frames) {
        CF_EACH (slot, &frame->all) {
            note_contexts(search, goc_context_in_slot(search->rt, holder, slot), waiter);
            search->probes++;
            if (count_contexts(search, waiter) == count)
                continue;
            found = slot;
            count = count_contexts(search, waiter);
            if (!has_unmatched_case(search, waiter))
                return found;
        }
    }
    return found;
}

static void search_group(struct search *search, const struct goc_stack_group *group)
{
    const struct goc_slot *hint = NULL;
    size_t failures = 0;
    CF_EACH (member, &group->members) {
        const struct goc_g *g = (*member)->g;
        if (!has_unmatched_case(search, g))
            continue;
        if (hint != NULL) {
            goc_prefetch_contexts(search->rt, group, (size_t)(member - group->members.items), hint);
            note_contexts(search, goc_guess_context_in_slot(search->rt, *member, hint), g);
        }
        if (member != group->members.items && count_contexts(search, g) > 0)
            continue;
        if (failures == MAX_FAILURES || search->probes >= MAX_PROBES)
            break;
        hint = search_stack(search, *member, g);
        const struct goc_goroutine *parent = goc_goroutine_by_id(search->goroutines, g->parent_id);
        if (count_contexts(search, g) == 0 && parent != NULL)
            search_stack(search, parent, g);
        failures += count_contexts(search, g) == 0;
    }
}

static bool has_unmatched_channel(const struct search *search)
{
    CF_EACH (resource, &search->waits->resources)
        if (could_be_done(search, *resource))
            return true;
    return false;
}

enum cf_status goc_find_contexts(struct goc_runtime *rt, const struct goc_waits *waits, struct goc_context *contexts)
{
    struct search search = { rt, waits, .contexts = contexts };
    enum cf_status status = CF_OK;
    if (!has_unmatched_channel(&search) || goc_type_named(rt->types, "context.cancelCtx") == NULL ||
        (search.goroutines = goc_all_goroutines(rt, &status)) == NULL)
        return status;
    const struct goc_timers *timers = goc_timers(rt);
    CF_EACH (timer, &timers->all)
        if (timer->function != NULL && cf_has_prefix(timer->function, "context.WithDeadline"))
            note_contexts(&search, goc_context_of_closure(rt, timer->argument), NULL);
    CF_EACH (group, &search.goroutines->groups) {
        CF_TRY(goc_spend(rt->query, (*group)->members.len));
        search_group(&search, *group);
    }
    return CF_OK;
}
