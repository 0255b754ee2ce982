#include "analyzer/analysis/waits/deadlock/partners.h"

#include "analyzer/extract/goroutines.h"

bool goc_waits_at_same_lock_call(struct goc_runtime *rt, const struct goc_waiter *waiter, const struct goc_g *other)
{
    const struct goc_wait_owner *owner = waiter->resource->owners;
    const struct goc_call *call = goc_user_call(goc_stack_of(rt, waiter->g));
    return owner != NULL && owner->g == other && owner->at_lock && owner->call.location != NULL && call != NULL &&
           call->location->file == owner->call.location->file && call->location->line == owner->call.location->line;
}

/* Whether the function in which `g` waits is also further out on its stack, at another line. */
static bool has_reentered(struct goc_runtime *rt, const struct goc_g *g)
{
    const struct goc_stack *stack = goc_stack_of(rt, g);
    const struct goc_call *inner = goc_user_call(stack);
    for (const struct goc_call *call = inner; inner != NULL && call < stack->calls + stack->len; call++)
        if (call->location->function == inner->location->function && call->location->line != inner->location->line)
            return true;
    return false;
}

/*
 * What a goroutine does next with the channel that it waits on is mostly the second half of the same step, as a
 * semaphore's release is. Only what it had taken on before it began to wait can keep it waiting.
 */
static bool waits_for_itself(struct goc_runtime *rt, const struct goc_wait_owner *owner)
{
    if (owner->resource->kind == GOC_WAIT_COND)
        return false;
    return owner->evidence == GOC_EVIDENCE_DEFERRED ||
           (owner->release == GOC_RELEASE_RECEIVE && has_reentered(rt, owner->g));
}

/*
 * One that is queued at the Lock call which the receiver has passed is no partner: both run the same worker loop, so a
 * send ahead of it only puts back what it will have received.
 */
static bool is_partner(struct goc_runtime *rt, const struct goc_waits *waits, const struct goc_wait_owner *owner)
{
    const struct goc_waiter *first = owner->resource->waiters;
    const struct goc_waiter *own = goc_blocked_of(waits, owner->g)->cases;
    if (owner->resource->due != 0 || !goc_takes_partners(owner->resource) ||
        !goc_release_wakes(owner->release, first->op))
        return false;
    if (own != NULL && first->op != GOC_OP_SEND && goc_waits_at_same_lock_call(rt, own, first->g))
        return false;
    return !goc_waits_on(waits, owner->g, owner->resource) || waits_for_itself(rt, owner);
}

static bool only_receives(const struct goc_blocked *blocked)
{
    for (const struct goc_waiter *waiter = blocked->cases; waiter != NULL; waiter = waiter->next_case)
        if (waiter->op != GOC_OP_RECEIVE)
            return false;
    return true;
}

static void note_loop(struct goc_wait_graph *graph, const struct goc_wait_owner *owner)
{
    size_t index = goc_g_index(graph->waits, owner->g);
    if (owner->evidence != GOC_EVIDENCE_AHEAD || !goc_waits_on(graph->waits, owner->g, owner->resource))
        return;
    graph->loops[index] |= owner->release == GOC_RELEASE_RECEIVE && only_receives(&graph->waits->blocked[index]);
    graph->sends_again[index] |= owner->release == GOC_RELEASE_SEND;
    graph->uses_both_ends[index] |= owner->resource->kind == GOC_WAIT_CHANNEL && owner->release != GOC_RELEASE_CLOSE &&
                                    goc_release_wakes(owner->release, graph->waits->blocked[index].cases->op);
}

/* No code shows who will resume an iterator. The goroutine that called Pull is taken for it, which must be confirmed.
 */
static enum cf_status add_pullers(struct goc_wait_graph *graph)
{
    struct goc_runtime *rt = graph->target->rt;
    CF_EACH (resource, &graph->waits->resources) {
        if ((*resource)->kind != GOC_WAIT_COROUTINE || !goc_takes_partners(*resource))
            continue;
        const struct goc_g *iterator = (*resource)->waiters->g;
        struct goc_wait_owner owner = { goc_g_by_id(rt, iterator->parent_id), *resource, .release = GOC_RELEASE_SEND,
                                        .evidence = GOC_EVIDENCE_AHEAD };
        const struct goc_call *call = owner.g != NULL ? goc_waiting_call(goc_stack_of(rt, owner.g)) : NULL;
        if (call == NULL)
            continue;
        owner.call = *call;
        CF_TRY(CF_PUSH(&graph->arena, &graph->partners.all, (struct goc_candidate){ owner }));
    }
    return CF_OK;
}

/* Adds those goroutines of a group that are going to serve some channel on which others wait. */
static enum cf_status add_partners(struct goc_wait_graph *graph, struct goc_release_reader *reader,
                                   const struct goc_stack_group *group, bool thorough)
{
    struct goc_candidates *partners = &graph->partners;
    size_t kept = partners->all.len;
    CF_TRY(goc_read_releases(reader, group, thorough, partners));
    for (size_t i = kept; i < partners->all.len; i++) {
        note_loop(graph, &partners->all.items[i].owner);
        if (is_partner(graph->target->rt, graph->waits, &partners->all.items[i].owner))
            partners->all.items[kept++] = partners->all.items[i];
    }
    partners->all.len = kept;
    return CF_OK;
}

static bool may_deadlock(const struct goc_resource *resource)
{
    return resource->kind == GOC_WAIT_GROUP || resource->owners != NULL ||
           (goc_takes_partners(resource) && resource->due == 0);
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

static bool has_chosen_member(const struct goc_wait_graph *graph, const struct goc_stack_group *group,
                              const bool *chosen)
{
    CF_EACH (member, &group->members)
        if (chosen == NULL || chosen[goc_g_index(graph->waits, (*member)->g)])
            return true;
    return false;
}

static enum cf_status add_chosen_groups(struct goc_wait_graph *graph, struct goc_release_reader *reader,
                                        const bool *chosen)
{
    CF_EACH (group, &goc_all_goroutines(graph->target->rt, NULL)->groups)
        if (has_chosen_member(graph, *group, chosen))
            CF_TRY(add_partners(graph, reader, *group, true));
    return CF_OK;
}

static enum cf_status begin_search(struct goc_wait_graph *graph, unsigned wanted, const char *question,
                                   struct goc_release_reader **out)
{
    graph->partners.all.len = 0;
    if (graph->loops == NULL) {
        graph->loops = CF_NEW(&graph->arena, bool, graph->waits->g_count + 1);
        graph->sends_again = CF_NEW(&graph->arena, bool, graph->waits->g_count + 1);
        graph->uses_both_ends = CF_NEW(&graph->arena, bool, graph->waits->g_count + 1);
    }
    if (graph->loops == NULL || graph->sends_again == NULL || graph->uses_both_ends == NULL)
        return CF_NO_MEMORY;
    CF_TRY(add_pullers(graph));
    return goc_release_reader_open(graph->target->rt, graph->waits, wanted, question, &graph->arena, out);
}

enum cf_status goc_find_blocked_partners(struct goc_wait_graph *graph)
{
    struct goc_release_reader *reader;
    CF_TRY(begin_search(graph, GOC_CHANNEL_ACTIONS, "deadlock", &reader));
    enum cf_status status = add_blocked_groups(graph, reader);
    goc_release_reader_close(reader);
    return status;
}

enum cf_status goc_find_all_partners(struct goc_wait_graph *graph, const bool *chosen)
{
    /* What this search passes over hides no deadlock: the quick one has seen the cycle. */
    struct goc_release_reader *reader;
    CF_TRY(begin_search(graph, GOC_CHANNEL_ACTIONS | GOC_SEARCH_DEEP, "partner", &reader));
    enum cf_status status = add_chosen_groups(graph, reader, chosen);
    goc_release_reader_close(reader);
    return status;
}
