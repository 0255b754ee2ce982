#include "analyzer/analysis/waits/deadlock/stuck_graph.h"

enum cf_status goc_stuck_init(struct goc_stuck_graph *graph, struct cf_arena *arena, size_t node_count)
{
    *graph = (struct goc_stuck_graph){
        .arena = arena,
        .nodes = CF_NEW(arena, struct goc_stuck_node, node_count + 1),
        .node_count = (uint32_t)node_count,
        .work = CF_NEW(arena, uint32_t, node_count + 1),
    };
    if (graph->nodes == NULL || graph->work == NULL)
        return CF_NO_MEMORY;
    return CF_PUSH(arena, &graph->edges, (struct goc_dependency){ 0 });
}

enum cf_status goc_stuck_link(struct goc_stuck_graph *graph, uint32_t from, uint32_t to)
{
    struct goc_stuck_node *source = &graph->nodes[from];
    struct goc_stuck_node *target = &graph->nodes[to];
    CF_TRY(
        CF_PUSH(graph->arena, &graph->edges, (struct goc_dependency){ from, to, source->first_out, target->first_in }));
    source->first_out = target->first_in = (uint32_t)graph->edges.len - 1;
    source->stuck_edges++;
    return CF_OK;
}

void goc_stuck_unblock(struct goc_stuck_graph *graph, uint32_t node)
{
    size_t count = 0;
    if (graph->nodes[node].stuck)
        graph->work[count++] = node;
    graph->nodes[node].stuck = false;
    while (count > 0) {
        for (uint32_t e = graph->nodes[graph->work[--count]].first_in; e != 0; e = graph->edges.items[e].next_in) {
            struct goc_stuck_node *dependent = &graph->nodes[graph->edges.items[e].from];
            if (dependent->stuck && (--dependent->stuck_edges == 0 || !dependent->needs_all)) {
                dependent->stuck = false;
                graph->work[count++] = graph->edges.items[e].from;
            }
        }
    }
}

void goc_stuck_propagate(struct goc_stuck_graph *graph)
{
    for (uint32_t i = 0; i < graph->node_count; i++)
        graph->nodes[i].stuck = true;
    for (uint32_t i = 0; i < graph->node_count; i++)
        if (graph->nodes[i].first_out == 0)
            goc_stuck_unblock(graph, i);
}

/* Lists the stuck nodes in `work`, each after all that a depth-first search reaches from it. Gives their number. */
static uint32_t list_by_finish(const struct goc_stuck_graph *graph, uint32_t *path, uint32_t *edge_at, bool *seen)
{
    uint32_t count = 0;
    for (uint32_t root = 0; root < graph->node_count; root++) {
        size_t depth = 0;
        for (uint32_t next = root;;) {
            if (graph->nodes[next].stuck && !seen[next]) {
                seen[next] = true;
                edge_at[depth] = graph->nodes[next].first_out;
                path[depth++] = next;
            }
            while (depth > 0 && edge_at[depth - 1] == 0)
                graph->work[count++] = path[--depth];
            if (depth == 0)
                break;
            next = graph->edges.items[edge_at[depth - 1]].to;
            edge_at[depth - 1] = graph->edges.items[edge_at[depth - 1]].next_out;
        }
    }
    return count;
}

/* Kosaraju's method: in that order reversed, what leads to a node and is not yet taken forms its component. */
enum cf_status goc_stuck_find_cycles(struct goc_stuck_graph *graph)
{
    size_t size = (graph->node_count + (size_t)1) * (2 * sizeof(uint32_t) + sizeof(bool));
    uint32_t *members = cf_arena_alloc(graph->arena, 1, size);
    if (members == NULL)
        return CF_NO_MEMORY;
    uint32_t *edge_at = members + graph->node_count + 1;
    bool *open = (bool *)(edge_at + graph->node_count + 1);
    graph->cycle_count = 0;
    for (uint32_t i = 0; i < graph->node_count; i++)
        graph->nodes[i].cycle = 0;

    for (uint32_t left = list_by_finish(graph, members, edge_at, open); left-- > 0;) {
        size_t count = 0;
        if (open[graph->work[left]])
            members[count++] = graph->work[left];
        open[graph->work[left]] = false;
        for (size_t i = 0; i < count; i++) {
            for (uint32_t e = graph->nodes[members[i]].first_in; e != 0; e = graph->edges.items[e].next_in) {
                if (open[graph->edges.items[e].from])
                    members[count++] = graph->edges.items[e].from;
                open[graph->edges.items[e].from] = false;
            }
        }
        graph->cycle_count += count > 1;
        for (size_t i = 0; count > 1 && i < count; i++)
            graph->nodes[members[i]].cycle = graph->cycle_count;
    }
    cf_arena_release(graph->arena, members, size);
    return CF_OK;
}

void goc_stuck_blame(const struct goc_stuck_graph *graph, uint32_t *cycle_of)
{
    size_t count = 0;
    for (uint32_t i = 0; i < graph->node_count; i++) {
        cycle_of[i] = graph->nodes[i].cycle;
        if (cycle_of[i] != 0)
            graph->work[count++] = i;
    }
    for (size_t i = 0; i < count; i++) {
        for (uint32_t e = graph->nodes[graph->work[i]].first_in; e != 0; e = graph->edges.items[e].next_in) {
            uint32_t from = graph->edges.items[e].from;
            if (graph->nodes[from].stuck && cycle_of[from] == 0) {
                cycle_of[from] = cycle_of[graph->work[i]];
                graph->work[count++] = from;
            }
        }
    }
}
