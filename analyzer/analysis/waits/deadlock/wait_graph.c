#include "analyzer/analysis/waits/deadlock/wait_graph.h"

uint32_t goc_served_node(const struct goc_wait_graph *graph, const struct goc_wait_owner *owner)
{
    static const enum goc_wait_op served[GOC_RELEASE_COUNT] = {
        [GOC_RELEASE_UNLOCK] = GOC_OP_LOCK,  [GOC_RELEASE_READ_UNLOCK] = GOC_OP_DRAIN,
        [GOC_RELEASE_DONE] = GOC_OP_WAIT,    [GOC_RELEASE_SEND] = GOC_OP_RECEIVE,
        [GOC_RELEASE_RECEIVE] = GOC_OP_SEND, [GOC_RELEASE_CLOSE] = GOC_OP_RECEIVE,
    };
    return goc_resource_node(graph, owner->resource, served[owner->release]);
}

static enum cf_status link_owner(struct goc_wait_graph *graph, const struct goc_wait_owner *owner)
{
    uint32_t node = goc_served_node(graph, owner);
    graph->stuck.nodes[node].needs_all = !goc_takes_partners(owner->resource);
    return goc_stuck_link(&graph->stuck, node, goc_goroutine_node(graph, owner->g));
}

static enum cf_status link_partners(struct goc_wait_graph *graph)
{
    CF_EACH (partner, &graph->partners.all)
        CF_TRY(link_owner(graph, &partner->owner));
    return CF_OK;
}

/* A writer that waits for an RWMutex's readers already keeps out all other lockers, so it counts as an owner. */
static enum cf_status link_owners(struct goc_wait_graph *graph)
{
    CF_EACH (resource, &graph->waits->resources) {
        const struct goc_g *writer = goc_pending_writer(*resource);
        if (writer != NULL)
            CF_TRY(goc_stuck_link(&graph->stuck, goc_resource_node(graph, *resource, GOC_OP_LOCK),
                                  goc_goroutine_node(graph, writer)));
        for (const struct goc_wait_owner *owner = (*resource)->owners; owner != NULL; owner = owner->next)
            CF_TRY(link_owner(graph, owner));
    }
    return CF_OK;
}

static enum cf_status link_waiters(struct goc_wait_graph *graph)
{
    for (uint32_t i = 0; i < graph->waits->g_count; i++) {
        const struct goc_blocked *blocked = &graph->waits->blocked[i];
        for (const struct goc_waiter *w = blocked->cases; w != NULL && blocked->parked; w = w->next_case)
            CF_TRY(goc_stuck_link(&graph->stuck, i, goc_resource_node(graph, w->resource, w->op)));
    }
    return CF_OK;
}

/* How many goroutines hold a part of a semaphore, at most; 0 for anything else. */
static uint64_t slots_in_use(const struct goc_resource *resource, bool has_waiting_holder)
{
    if (resource->kind == GOC_WAIT_WEIGHTED)
        return (uint64_t)resource->weighted.used;
    bool is_semaphore = resource->kind == GOC_WAIT_CHANNEL && (resource->channel.elem_size == 0 || has_waiting_holder);
    return is_semaphore ? resource->channel.len : 0;
}

/*
 * A full channel can serve as a semaphore, with one holder for each buffered value. If fewer receivers than that are
 * stuck, some other holder can still make room.
 */
static void unblock_open_semaphores(struct goc_wait_graph *graph)
{
    CF_EACH (partner, &graph->partners.all) {
        const struct goc_resource *resource = partner->owner.resource;
        uint32_t node = goc_resource_node(graph, resource, GOC_OP_SEND);
        if (graph->stuck.nodes[node].stuck_edges <
            slots_in_use(resource, goc_waits_on(graph->waits, partner->owner.g, resource)))
            goc_stuck_unblock(&graph->stuck, node);
    }
}

enum cf_status goc_build_wait_graph(struct goc_wait_graph *graph)
{
    size_t node_count = graph->waits->g_count + 2 * graph->waits->resources.len;
    CF_TRY(goc_spend(graph->target->query, node_count));
    CF_TRY(goc_stuck_init(&graph->stuck, &graph->arena, node_count));
    CF_TRY(link_partners(graph));
    CF_TRY(link_owners(graph));
    CF_TRY(link_waiters(graph));
    goc_stuck_propagate(&graph->stuck);
    unblock_open_semaphores(graph);
    return goc_stuck_find_cycles(&graph->stuck);
}
