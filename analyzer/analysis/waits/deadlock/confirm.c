#include "analyzer/analysis/waits/deadlock/confirm.h"

#include "analyzer/analysis/waits/deadlock/dead_globals.h"
#include "analyzer/analysis/waits/resources/contexts.h"
#include "analyzer/runtime/heap/memstats.h"
#include "analyzer/runtime/heap/roots.h"
#include "analyzer/runtime/heap/stack_roots.h"

enum {
    MAX_ROUNDS = 256,
    MAX_SHRUNK_HEAP = 32 << 20 /* all that is marked goes into a shrunk core */
};

struct check {
    struct goc_wait_graph *graph;
    struct goc_root_scan scan;
    struct goc_reach *reach; /* NULL until it is needed, and where it is too costly */
    bool reach_tried;
    bool *scanned; /* by goroutine, as is the next */
    bool *marked;
    bool changed;
};

static void unblock(struct check *c, uint32_t node)
{
    c->changed |= c->graph->stuck.nodes[node].stuck;
    goc_stuck_unblock(&c->graph->stuck, node);
}

/* A goroutine that can go on, and has a channel in a live variable, may use it in ways that its code did not show. */
static enum cf_status unblock_referenced(struct check *c)
{
    const struct goc_wait_graph *graph = c->graph;
    for (uint32_t i = 0; i < graph->waits->g_count; i++) {
        const struct goc_g *g = &graph->waits->gs[i];
        if (graph->stuck.nodes[i].stuck || c->scanned[i] || g->system)
            continue;
        c->scanned[i] = true;
        CF_TRY(goc_spend(graph->target->query, 1));
        CF_TRY(goc_scan_stack(&c->scan, g));
        CF_EACH (pointer, &c->scan.pointers) {
            const struct goc_resource *resource = goc_resource_at(graph->waits, pointer->value);
            if (resource != NULL && goc_takes_partners(resource) && resource->waiters != NULL &&
                !goc_waits_on(graph->waits, g, resource))
                unblock(c, goc_resource_node(graph, resource, resource->waiters->op));
        }
    }
    return CF_OK;
}

static bool start_marking(struct check *c)
{
    struct goc_wait_graph *graph = c->graph;
    struct goc_query *query = graph->target->query;
    const struct goc_memstats *stats = goc_memstats(graph->target->rt);
    bool is_small = stats != NULL && stats->value[GOC_STAT_HEAP_INUSE] <= MAX_SHRUNK_HEAP;
    if (!is_small && (graph->target->recorder != NULL || graph->target->process->shrunk)) {
        goc_note_cutoff(query, "deadlock",
                        "a cycle of channel receives needs the heap, which a shrunk core lacks; use the whole core");
        return false;
    }
    goc_addr_list dead_globals = { 0 };
    enum cf_status status = goc_find_dead_globals(graph, &dead_globals);
    if (status == CF_OK)
        status = goc_open_waiter_reach(graph->target, graph->waits, &dead_globals, &c->reach);
    if (status != CF_OK)
        goc_note_cutoff(
            query, "deadlock",
            "a cycle of channel receives was not checked, as the heap could not be marked (%s); take a whole core",
            cf_status_text(status));
    return status == CF_OK;
}

/* Whether only stuck goroutines can reach the channel, as far as the marking has come. */
static bool is_private(struct check *c, const struct goc_resource *channel)
{
    if (!c->reach_tried) {
        c->reach_tried = true;
        if (!start_marking(c))
            return false;
        c->changed = true; /* the goroutines are added in the next round */
        return true;
    }
    if (c->reach == NULL)
        return false;
    if (!goc_reach_is_complete(c->reach))
        goc_note_cutoff(
            c->graph->target->query, "deadlock",
            "a cycle of channel receives was not checked, as not all pointers could be followed; take a whole core");
    return goc_reach_is_complete(c->reach) && !goc_reach_has(c->reach, channel->addr);
}

/*
 * A cycle of nothing but receives and WaitGroups may be an idle program, whose work will come from goroutines that do
 * not exist yet. So a receiver in such a cycle stays stuck only if nothing else can reach its channel.
 */
static enum cf_status unblock_idle(struct check *c)
{
    struct goc_wait_graph *graph = c->graph;
    const struct goc_stuck_graph *stuck = &graph->stuck;
    bool *has_lock_or_send = CF_NEW(&graph->arena, bool, stuck->cycle_count + 1);
    if (has_lock_or_send == NULL)
        return CF_NO_MEMORY;
    for (uint32_t i = 0; i < graph->waits->g_count; i++) {
        const struct goc_blocked *blocked = &graph->waits->blocked[i];
        if (stuck->nodes[i].cycle != 0)
            has_lock_or_send[stuck->nodes[i].cycle] |=
                goc_is_lock(blocked->cases->resource) || blocked->cases->op == GOC_OP_SEND;
        if (c->reach != NULL && !stuck->nodes[i].stuck && !c->marked[i])
            CF_TRY(goc_reach_add(c->reach, &graph->waits->gs[i], NULL));
        c->marked[i] |= c->reach != NULL && !stuck->nodes[i].stuck;
    }
    for (size_t i = 0; stuck->cycle_count > 0 && i < graph->waits->resources.len; i++) {
        struct goc_resource *const *resource = &graph->waits->resources.items[i];
        uint32_t node = goc_resource_node(graph, *resource, GOC_OP_RECEIVE);
        bool is_sure = has_lock_or_send[stuck->nodes[node].cycle] && (*resource)->kind != GOC_WAIT_COROUTINE;
        if (goc_takes_partners(*resource) && stuck->nodes[node].stuck && !is_sure && !is_private(c, *resource))
            unblock(c, node);
    }
    return CF_OK;
}

static enum cf_status unblock_deadlines(struct check *c)
{
    struct goc_wait_graph *graph = c->graph;
    struct goc_context *contexts = CF_NEW(&graph->arena, struct goc_context, graph->waits->resources.len + 1);
    CF_TRY(contexts != NULL ? goc_find_contexts(graph->target->rt, graph->waits, contexts) : CF_NO_MEMORY);
    CF_EACH (resource, &graph->waits->resources)
        if (contexts[(*resource)->index].deadline != 0)
            unblock(c, goc_resource_node(graph, *resource, GOC_OP_RECEIVE));
    return CF_OK;
}

/* Each round but the first and the last unblocks a node. */
static enum cf_status check_until_stable(struct check *c)
{
    CF_TRY(unblock_deadlines(c));
    for (int round = 0; round < MAX_ROUNDS; round++) {
        c->changed = false;
        CF_TRY(unblock_referenced(c));
        CF_TRY(goc_stuck_find_cycles(&c->graph->stuck));
        CF_TRY(unblock_idle(c));
        if (!c->changed)
            return c->scan.incomplete ? CF_INVALID : CF_OK;
    }
    return CF_LIMIT;
}

enum cf_status goc_confirm_channel_waits(struct goc_wait_graph *graph)
{
    const struct cf_arch *arch = graph->target->rt->arch;
    struct goc_objects objects = { .word_size = arch->word_size, .big_endian = arch->big_endian };
    struct check c = {
        .graph = graph,
        .scan = { .rt = graph->target->rt, .objects = &objects, .unfiltered = true },
        .scanned = CF_NEW(&graph->arena, bool, graph->waits->g_count),
        .marked = CF_NEW(&graph->arena, bool, graph->waits->g_count),
    };
    if (c.scanned == NULL || c.marked == NULL)
        return CF_NO_MEMORY;
    enum cf_status status = check_until_stable(&c);
    cf_arena_fini(&c.scan.arena);
    goc_reach_close(c.reach);

    CF_TRY(goc_query_status(graph->target->query));
    if (status == CF_LIMIT)
        goc_note_cutoff(graph->target->query, "deadlock",
                        "cycles through channels were checked against the other goroutines for only %d rounds",
                        MAX_ROUNDS);
    else if (status != CF_OK)
        goc_note_cutoff(
            graph->target->query, "deadlock",
            "a cycle through channels could not be checked against the other goroutines (%s); take a whole core",
            cf_status_text(status));
    CF_EACH (resource, &graph->waits->resources)
        if (status != CF_OK && goc_takes_partners(*resource))
            unblock(&c, goc_resource_node(graph, *resource, (*resource)->waiters->op));
    return goc_stuck_find_cycles(&graph->stuck);
}
