#include "analyzer/analysis/waits/deadlock/deadlocks.h"

#include "analyzer/analysis/crash/verdict.h"
#include "analyzer/analysis/waits/deadlock/confirm.h"
#include "analyzer/analysis/waits/deadlock/partners.h"

static bool has_stuck_channel(const struct goc_wait_graph *graph)
{
    CF_EACH (candidate, &graph->partners.all)
        if (graph->stuck.nodes[goc_served_node(graph, &candidate->owner)].stuck)
            return true;
    return false;
}

static bool has_blocked_owner(const struct goc_waits *waits)
{
    CF_EACH (resource, &waits->resources)
        for (const struct goc_wait_owner *owner = (*resource)->owners; owner != NULL; owner = owner->next)
            if (goc_blocked_of(waits, owner->g)->parked)
                return true;
    return false;
}

/* Reading all code is slow, so it is done only if the blocked goroutines alone make a channel look stuck. */
static enum cf_status search_graph(struct goc_wait_graph *graph, bool all_asleep)
{
    CF_TRY(goc_find_blocked_partners(graph));
    if (graph->partners.all.len == 0 && !has_blocked_owner(graph->waits) && !all_asleep)
        return CF_OK;
    CF_TRY(goc_build_wait_graph(graph));
    if (!has_stuck_channel(graph) && !all_asleep)
        return CF_OK;
    CF_TRY(goc_find_all_partners(graph, NULL));
    CF_TRY(goc_build_wait_graph(graph));
    return has_stuck_channel(graph) && !all_asleep ? goc_confirm_channel_waits(graph) : CF_OK;
}

static int compare_deadlocks(const void *a, const void *b)
{
    return CF_ORDER(((const struct goc_deadlock *)a)->members.items[0]->id,
                    ((const struct goc_deadlock *)b)->members.items[0]->id);
}

/* A Cond is often signalled from places that no frame shows, such as a timer's function. */
static bool has_inferred_step(const struct goc_wait_graph *graph, uint32_t member)
{
    const struct goc_blocked *blocked = &graph->waits->blocked[member];
    for (const struct goc_wait_owner *owner = blocked->owned; owner != NULL; owner = owner->next_owned)
        if (owner->inferred &&
            graph->stuck.nodes[goc_served_node(graph, owner)].cycle == graph->stuck.nodes[member].cycle)
            return true;
    return blocked->cases->resource->kind == GOC_WAIT_COND;
}

static enum cf_status record_cycles(struct goc_wait_graph *graph, struct goc_waits *waits)
{
    struct cf_arena *arena = graph->target->rt->query->arena;
    const struct goc_stuck_graph *stuck = &graph->stuck;
    uint32_t *cycle_of = CF_NEW(&graph->arena, uint32_t, stuck->node_count);
    if (cycle_of == NULL)
        return CF_NO_MEMORY;
    goc_stuck_blame(stuck, cycle_of);
    for (uint32_t i = 0; i < stuck->cycle_count; i++)
        CF_TRY(CF_PUSH(arena, &waits->deadlocks, (struct goc_deadlock){ .cycle = true }));
    for (uint32_t i = 0; i < graph->waits->g_count; i++) {
        if (cycle_of[i] == 0 || (stuck->nodes[i].cycle == 0 && goc_is_idle_worker(graph, &waits->gs[i])))
            continue;
        struct goc_deadlock *deadlock = &waits->deadlocks.items[cycle_of[i] - 1];
        deadlock->likely |= stuck->nodes[i].cycle != 0 && has_inferred_step(graph, i);
        goc_g_list *list = stuck->nodes[i].cycle != 0 ? &deadlock->members : &deadlock->victims;
        CF_TRY(CF_PUSH(arena, list, &waits->gs[i]));
        for (const struct goc_waiter *w = waits->blocked[i].cases; w != NULL; w = w->next_case)
            w->resource->in_deadlock = true;
    }
    CF_SORT(&waits->deadlocks, compare_deadlocks);
    for (size_t i = graph->partners.all.len; i-- > 0;)
        if (graph->partners.all.items[i].owner.resource->in_deadlock)
            CF_TRY(goc_add_owner(arena, waits, &graph->partners.all.items[i].owner));
    return CF_OK;
}

static enum cf_status record_sleepers(struct goc_runtime *rt, struct goc_waits *waits)
{
    struct goc_deadlock deadlock = { 0 };
    const struct goc_goroutines *all = goc_goroutines(rt);
    CF_EACH (g, &all->gs) {
        if (g->system)
            continue;
        CF_TRY(CF_PUSH(rt->query->arena, &deadlock.members, g));
        for (const struct goc_waiter *w = goc_blocked_of(waits, g)->cases; w != NULL; w = w->next_case)
            w->resource->in_deadlock = true;
    }
    return deadlock.members.len > 0 ? CF_PUSH(rt->query->arena, &waits->deadlocks, deadlock) : CF_OK;
}

enum cf_status goc_find_deadlocks(struct goc_target *target, struct goc_waits *waits)
{
    struct goc_runtime *rt = target->rt;
    const struct goc_verdict *verdict = goc_verdict(target);
    bool all_asleep = verdict != NULL && verdict->kind == GOC_CRASH_FATAL && verdict->fixed_text != NULL &&
                      cf_has_prefix(verdict->fixed_text, "all goroutines are asleep");
    struct goc_wait_graph graph = { target, waits };
    enum cf_status status = search_graph(&graph, all_asleep);
    for (size_t i = 0; status == CF_OK && i < waits->g_count; i++)
        if (graph.uses_both_ends[i])
            waits->blocked[i].uses_both_ends = true;
    if (status == CF_OK && graph.stuck.cycle_count > 0)
        status = record_cycles(&graph, waits);
    else if (status == CF_OK && all_asleep)
        status = record_sleepers(rt, waits);
    cf_arena_fini(&graph.arena);
    return status;
}
