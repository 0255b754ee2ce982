#include "analyzer/analysis/waits/deadlock/deadlocks.h"

#include "analyzer/analysis/waits/stages.h"
#include "analyzer/runtime/heap/memstats.h"
#include "analyzer/runtime/heap/roots.h"

/* Marking is for --leaks. Here it is done only to check a suspected deadlock, and only while it is quick. */
enum {
    MAX_MARKED_HEAP = 32 << 20,
    MAX_ROUNDS = 16
};

struct vetting {
    struct goc_deadlock_search *search;
    struct goc_root_scan scan;
    struct goc_reach *reach; /* NULL until it is needed, and where it is too costly */
    bool reach_tried;
    bool *scanned; /* by goroutine, as is the next */
    bool *marked;
    bool changed;
};

static void release(struct vetting *v, uint32_t gate)
{
    v->changed |= v->search->graph.nodes[gate].stuck;
    goc_stuck_release(&v->search->graph, gate);
}

static bool waits_on(const struct goc_waits *waits, const struct goc_g *g, const struct goc_resource *resource)
{
    const struct goc_waiter *waiter = goc_blocked_of(waits, g)->cases;
    while (waiter != NULL && waiter->resource != resource)
        waiter = waiter->next_case;
    return waiter != NULL;
}

/* A goroutine that can go on, and has a channel in a live variable, may use it in ways that its code did not show. */
static enum cf_status release_referenced(struct vetting *v)
{
    const struct goc_deadlock_search *search = v->search;
    for (uint32_t i = 0; i < search->goroutine_count; i++) {
        const struct goc_g *g = &search->waits->gs[i];
        if (search->graph.nodes[i].stuck || v->scanned[i] || g->system)
            continue;
        v->scanned[i] = true;
        CF_TRY(goc_scan_stack(&v->scan, g));
        CF_EACH (pointer, &v->scan.pointers) {
            const struct goc_resource *resource = goc_resource_at(search->waits, pointer->value);
            if (resource != NULL && resource->kind == GOC_WAIT_CHANNEL && resource->waiters != NULL &&
                !waits_on(search->waits, g, resource))
                release(v, goc_gate_of(search, resource, resource->waiters->op));
        }
    }
    return CF_OK;
}

static bool is_private(struct vetting *v, const struct goc_resource *channel)
{
    struct goc_deadlock_search *search = v->search;
    if (!v->reach_tried) {
        v->reach_tried = true;
        goc_addr_list dead_globals = { 0 };
        const struct goc_memstats *stats = goc_memstats(search->target->rt);
        if (stats == NULL || stats->value[GOC_STAT_HEAP_INUSE] > MAX_MARKED_HEAP ||
            goc_find_dead_globals(search, &dead_globals) == CF_NO_MEMORY ||
            goc_open_waiter_reach(search->target, search->waits, &dead_globals, &v->reach) != CF_OK)
            return false;
        v->changed = true; /* the goroutines are added in the next round */
        return true;
    }
    return v->reach != NULL && goc_reach_is_complete(v->reach) && !goc_reach_has(v->reach, channel->addr);
}

/* Receivers and WaitGroups are how an idle program waits for work; a lock or a blocked send is not. */
static enum cf_status release_idle(struct vetting *v)
{
    struct goc_deadlock_search *search = v->search;
    const struct goc_stuck_graph *graph = &search->graph;
    bool *busy = CF_NEW(&search->arena, bool, graph->cycle_count + 1);
    if (busy == NULL)
        return CF_NO_MEMORY;
    for (uint32_t i = 0; i < search->goroutine_count; i++) {
        const struct goc_blocked *blocked = &search->waits->blocked[i];
        if (graph->nodes[i].cycle != 0)
            busy[graph->nodes[i].cycle] |= goc_is_lock(blocked->cases->resource) || blocked->cases->op == GOC_OP_SEND;
        if (v->reach != NULL && !graph->nodes[i].stuck && !v->marked[i])
            CF_TRY(goc_reach_add(v->reach, &search->waits->gs[i], NULL));
        v->marked[i] |= v->reach != NULL && !graph->nodes[i].stuck;
    }
    CF_EACH (resource, &search->waits->resources) {
        uint32_t gate = goc_gate_of(search, *resource, GOC_OP_RECEIVE);
        if ((*resource)->kind == GOC_WAIT_CHANNEL && graph->nodes[gate].stuck && !busy[graph->nodes[gate].cycle] &&
            !is_private(v, *resource))
            release(v, gate);
    }
    return CF_OK;
}

static enum cf_status vet(struct vetting *v)
{
    struct goc_deadlock_search *search = v->search;
    for (int round = 0; round < MAX_ROUNDS; round++) {
        v->changed = false;
        CF_TRY(release_referenced(v));
        CF_TRY(goc_stuck_find_cycles(&search->graph));
        CF_TRY(release_idle(v));
        if (!v->changed)
            return v->scan.incomplete ? CF_INVALID : CF_OK;
    }
    return CF_LIMIT;
}

enum cf_status goc_vet_channels(struct goc_deadlock_search *search)
{
    const struct cf_arch *arch = search->target->rt->arch;
    struct goc_objects objects = { .word_size = arch->word_size, .big_endian = arch->big_endian };
    struct vetting v = {
        .search = search,
        .scan = { .rt = search->target->rt, .objects = &objects, .unfiltered = true },
        .scanned = CF_NEW(&search->arena, bool, search->goroutine_count),
        .marked = CF_NEW(&search->arena, bool, search->goroutine_count),
    };
    if (v.scanned == NULL || v.marked == NULL)
        return CF_NO_MEMORY;
    enum cf_status status = vet(&v);
    cf_arena_fini(&v.scan.arena);
    goc_reach_close(v.reach);

    /* What could not be checked is no deadlock. */
    CF_EACH (resource, &search->waits->resources)
        if (status != CF_OK && (*resource)->kind == GOC_WAIT_CHANNEL)
            release(&v, goc_gate_of(search, *resource, (*resource)->waiters->op));
    return goc_stuck_find_cycles(&search->graph);
}
