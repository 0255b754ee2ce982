#include "analyzer/analysis/waits/deadlock/partners.h"

#include "analyzer/extract/goroutines.h"

/* Whether `waiter` waits for a lock at the very call with which `other` took it. */
static bool waits_at_same_lock_call(struct goc_runtime *rt, const struct goc_waiter *waiter, const struct goc_g *other)
{
    const struct goc_wait_owner *owner = waiter->resource->owners;
    const struct goc_call *call = goc_user_call(goc_stack_of(rt, waiter->g));
    return owner != NULL && owner->g == other && owner->at_lock && owner->call.location != NULL && call != NULL &&
           call->location->file == owner->call.location->file && call->location->line == owner->call.location->line;
}

/*
 * A goroutine that waits on the channel itself is no partner. Nor is one that is queued at the Lock call which the
 * receiver has passed: both run the same worker loop, so a send ahead of it only puts back what it will have received.
 */
static bool is_partner(struct goc_runtime *rt, const struct goc_waits *waits, const struct goc_wait_owner *owner)
{
    const struct goc_waiter *first = owner->resource->waiters;
    const struct goc_waiter *own = goc_blocked_of(waits, owner->g)->cases;
    if (owner->resource->due != 0 || !goc_release_wakes(owner->release, first->op))
        return false;
    if (own != NULL && first->op == GOC_OP_RECEIVE && waits_at_same_lock_call(rt, own, first->g))
        return false;
    return !goc_waits_on(waits, owner->g, owner->resource);
}

/* Adds those goroutines of a group that are going to serve some channel on which others wait. */
static enum cf_status add_partners(struct goc_wait_graph *graph, struct goc_release_reader *reader,
                                   const struct goc_stack_group *group, bool thorough)
{
    struct goc_candidates *partners = &graph->partners;
    size_t kept = partners->all.len;
    CF_TRY(goc_read_releases(reader, group, thorough, partners));
    for (size_t i = kept; i < partners->all.len; i++)
        if (is_partner(graph->target->rt, graph->waits, &partners->all.items[i].owner))
            partners->all.items[kept++] = partners->all.items[i];
    partners->all.len = kept;
    return CF_OK;
}

static bool may_deadlock(const struct goc_resource *resource)
{
    return goc_is_lock(resource) || resource->kind == GOC_WAIT_GROUP ||
           (resource->kind == GOC_WAIT_CHANNEL && resource->due == 0);
}

/* Idle servers have many selects, whose code is slow to read. One is read only once all its channels have a partner. */
static bool is_worth_reading(const struct goc_wait_graph *graph, const struct goc_stack_group *group,
                             const bool *served)
{
    CF_EACH (g, &group->members) {
        const struct goc_blocked *blocked = goc_blocked_of(graph->waits, (*g)->g);
        bool may_be_stuck = blocked->parked && blocked->cases != NULL;
        for (const struct goc_waiter *w = blocked->cases; may_be_stuck && w != NULL; w = w->next_case)
            may_be_stuck = may_deadlock(w->resource) && (!blocked->selects || served[w->resource->index]);
        if (may_be_stuck)
            return true;
    }
    return false;
}

static enum cf_status add_blocked_groups(struct goc_wait_graph *graph, struct goc_release_reader *reader)
{
    const struct goc_goroutine_list *goroutines = goc_all_goroutines(graph->target->rt, NULL);
    bool *served = CF_NEW(&graph->arena, bool, graph->waits->resources.len);
    bool *read = CF_NEW(&graph->arena, bool, goroutines->groups.len);
    if (served == NULL || read == NULL)
        return CF_NO_MEMORY;
    for (size_t known = 0, pass = 0; pass == 0 || known < graph->partners.all.len; pass++) {
        for (; known < graph->partners.all.len; known++)
            served[graph->partners.all.items[known].owner.resource->index] = true;
        for (size_t i = 0; i < goroutines->groups.len; i++) {
            if (read[i] || !is_worth_reading(graph, goroutines->groups.items[i], served))
                continue;
            read[i] = true;
            CF_TRY(add_partners(graph, reader, goroutines->groups.items[i], false));
        }
    }
    return CF_OK;
}

static enum cf_status add_all_groups(struct goc_wait_graph *graph, struct goc_release_reader *reader)
{
    graph->partners.all.len = 0;
    CF_EACH (group, &goc_all_goroutines(graph->target->rt, NULL)->groups)
        CF_TRY(add_partners(graph, reader, *group, true));
    return CF_OK;
}

static enum cf_status read_code(struct goc_wait_graph *graph, unsigned wanted,
                                enum cf_status (*add)(struct goc_wait_graph *, struct goc_release_reader *))
{
    struct goc_release_reader *reader;
    CF_TRY(goc_release_reader_open(graph->target->rt, graph->waits, wanted, "deadlock", &graph->arena, &reader));
    enum cf_status status = add(graph, reader);
    goc_release_reader_close(reader);
    return status;
}

enum cf_status goc_find_blocked_partners(struct goc_wait_graph *graph)
{
    return read_code(graph, GOC_CHANNEL_ACTIONS, add_blocked_groups);
}

enum cf_status goc_find_all_partners(struct goc_wait_graph *graph)
{
    return read_code(graph, GOC_CHANNEL_ACTIONS | GOC_SEARCH_DEEP, add_all_groups);
}
