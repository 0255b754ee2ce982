#include "analyzer/analysis/waits/stuck/chains.h"

#include "analyzer/analysis/waits/deadlock/partners.h"
#include "analyzer/analysis/waits/owners/closures.h"
#include "analyzer/runtime/heap/stack_roots.h"

/* The goroutines that can end the waits of one node of the wait graph. */
struct wakers {
    const struct goc_g *blocked[2]; /* the best two, since a goroutine may be among its own wakers */
    bool any_awake;
};

static struct goc_link *link_of(const struct goc_chains *chains, const struct goc_g *g)
{
    return &chains->links[goc_g_index(chains->graph.waits, g)];
}

static void add_waker(const struct goc_chains *chains, struct wakers *wakers, const struct goc_g *g)
{
    if (chains->activity[goc_g_index(chains->graph.waits, g)] != GOC_BLOCKED) {
        wakers->any_awake = true;
    } else if (wakers->blocked[0] == NULL || (goc_is_doomed(chains, g) && !goc_is_doomed(chains, wakers->blocked[0]))) {
        wakers->blocked[1] = wakers->blocked[0];
        wakers->blocked[0] = g;
    } else if (wakers->blocked[1] == NULL && g != wakers->blocked[0]) {
        wakers->blocked[1] = g;
    }
}

static void list_wakers(const struct goc_chains *chains, struct wakers *by_node)
{
    const struct goc_wait_graph *graph = &chains->graph;
    CF_EACH (resource, &graph->waits->resources) {
        const struct goc_g *writer = goc_pending_writer(*resource);
        if (writer != NULL)
            add_waker(chains, &by_node[goc_resource_node(graph, *resource, GOC_OP_LOCK)], writer);
        for (const struct goc_wait_owner *owner = (*resource)->owners; owner != NULL; owner = owner->next)
            add_waker(chains, &by_node[goc_served_node(graph, owner)], owner->g);
    }
    CF_EACH (partner, &graph->partners.all)
        add_waker(chains, &by_node[goc_served_node(graph, &partner->owner)], partner->owner.g);
}

/* One stuck owner is enough to keep a lock or a WaitGroup, but any one partner can serve a channel. */
static void link_goroutine(struct goc_chains *chains, const struct wakers *by_node, const struct goc_g *g)
{
    struct goc_link *link = link_of(chains, g);
    bool doomed = goc_is_doomed(chains, g);
    for (const struct goc_waiter *waiter = goc_blocked_of(chains->graph.waits, g)->cases; waiter != NULL;
         waiter = waiter->next_case) {
        const struct wakers *wakers = &by_node[goc_resource_node(&chains->graph, waiter->resource, waiter->op)];
        const struct goc_g *other = wakers->blocked[wakers->blocked[0] == g];
        link->served |= !doomed && wakers->any_awake && (other == NULL || goc_takes_partners(waiter->resource));
        if (other != NULL && (doomed ? goc_is_doomed(chains, other) : true) && link->behind == NULL)
            link->behind = other;
    }
    if (link->served)
        link->behind = NULL;
}

static bool has_unowed_group(const struct goc_chains *chains, const struct goc_g *g)
{
    const struct goc_waiter *waiter = goc_blocked_of(chains->graph.waits, g)->cases;
    return waiter != NULL && waiter->resource->kind == GOC_WAIT_GROUP && waiter->resource->owners == NULL &&
           goc_is_doomed(chains, g) && link_of(chains, g)->deadlock == NULL;
}

/*
 * Code does not always show who owes a Done. If as many of the waiter's children are stuck as its counter says, it is
 * taken to wait for them. Children that wait for it in turn do not count.
 */
static enum cf_status link_to_children(struct goc_chains *chains)
{
    const struct goc_waits *waits = chains->graph.waits;
    int64_t *children = CF_NEW(&chains->graph.arena, int64_t, waits->g_count);
    if (children == NULL)
        return CF_NO_MEMORY;
    for (int pass = 0; pass < 2; pass++) {
        for (const struct goc_g *g = waits->gs; g < waits->gs + waits->g_count; g++) {
            const struct goc_g *parent =
                goc_is_doomed(chains, g) ? goc_g_by_id(chains->graph.target->rt, g->parent_id) : NULL;
            if (parent == NULL || link_of(chains, g)->behind == parent || !has_unowed_group(chains, parent) ||
                goc_is_idle_worker(&chains->graph, g) || has_unowed_group(chains, g))
                continue;
            int64_t *count = &children[goc_g_index(waits, parent)];
            *count += pass == 0;
            if (pass == 1 && *count == goc_blocked_of(waits, parent)->cases->resource->group.counter)
                link_of(chains, parent)->behind = g;
        }
    }
    return CF_OK;
}

/* Walks from `start` to a goroutine with a head, to the end of the chain or round a cycle. `path` is scratch. */
static void find_head(struct goc_chains *chains, const struct goc_g *start, const struct goc_g **path, bool *on_path)
{
    size_t length = 0;
    const struct goc_g *g = start;
    while (link_of(chains, g)->head == NULL && !on_path[goc_g_index(chains->graph.waits, g)]) {
        on_path[goc_g_index(chains->graph.waits, g)] = true;
        path[length++] = g;
        if (link_of(chains, g)->behind != NULL)
            g = link_of(chains, g)->behind;
    }
    const struct goc_g *head = link_of(chains, g)->head != NULL ? link_of(chains, g)->head : g;
    bool in_cycle = link_of(chains, g)->head == NULL && link_of(chains, g)->behind != NULL;
    while (length-- > 0) {
        link_of(chains, path[length])->head = head;
        link_of(chains, path[length])->in_cycle = in_cycle;
        in_cycle &= path[length] != g;
    }
}

enum cf_status goc_link_chains(struct goc_chains *chains, bool everyone)
{
    struct goc_wait_graph *graph = &chains->graph;
    const struct goc_waits *waits = graph->waits;
    struct wakers *by_node = CF_NEW(&graph->arena, struct wakers, waits->g_count + 2 * waits->resources.len);
    const struct goc_g **path = CF_NEW(&graph->arena, const struct goc_g *, waits->g_count);
    bool *flags = CF_NEW(&graph->arena, bool, waits->g_count);
    if (by_node == NULL || path == NULL || flags == NULL)
        return CF_NO_MEMORY;
    for (size_t i = 0; i < waits->g_count; i++)
        flags[i] = everyone ? !waits->gs[i].system : goc_is_doomed(chains, &waits->gs[i]);
    CF_TRY(goc_find_all_partners(graph, flags));
    list_wakers(chains, by_node);
    for (size_t i = 0; i < waits->g_count; i++)
        if (chains->activity[i] == GOC_BLOCKED && chains->links[i].deadlock == NULL)
            link_goroutine(chains, by_node, &waits->gs[i]);
    CF_TRY(link_to_children(chains));
    memset(flags, false, waits->g_count);
    for (size_t i = 0; i < waits->g_count; i++)
        find_head(chains, &waits->gs[i], path, flags);
    return goc_spend(graph->target->query, waits->g_count);
}

static void serve_waiters(struct goc_chains *chains, cf_addr addr, bool *referenced)
{
    const struct goc_resource *resource = goc_resource_at(chains->graph.waits, addr);
    if (resource == NULL || goc_is_lock(resource) || referenced[resource->index])
        return;
    referenced[resource->index] = true;
    for (const struct goc_waiter *waiter = resource->waiters; waiter != NULL; waiter = waiter->next)
        link_of(chains, waiter->g)->served = true;
}

static enum cf_status serve_from_timers(struct goc_chains *chains, struct cf_arena *arena, bool *referenced)
{
    struct goc_runtime *rt = chains->graph.target->rt;
    struct goc_closure_releases releases = { 0 };
    struct goc_code_reader *code;
    CF_TRY(
        goc_code_reader_open(rt, GOC_CHANNEL_ACTIONS | GOC_GROUP_ACTIONS | GOC_SEARCH_DEEP, "partner", arena, &code));
    enum cf_status status = goc_timer_releases(rt, code, arena, &releases);
    goc_code_reader_close(code);
    CF_EACH (release, &releases.all)
        serve_waiters(chains, release->addr, referenced);
    return status;
}

static enum cf_status serve_from_stacks(struct goc_chains *chains, struct goc_root_scan *scan, bool *referenced)
{
    const struct goc_waits *waits = chains->graph.waits;
    for (size_t i = 0; i < waits->g_count; i++) {
        if (chains->activity[i] == GOC_BLOCKED || waits->gs[i].system)
            continue;
        CF_TRY(goc_spend(scan->rt->query, 1));
        CF_TRY(goc_scan_stack(scan, &waits->gs[i]));
        CF_EACH (pointer, &scan->pointers)
            serve_waiters(chains, pointer->value, referenced);
    }
    return CF_OK;
}

enum cf_status goc_serve_referenced(struct goc_chains *chains)
{
    struct goc_runtime *rt = chains->graph.target->rt;
    struct goc_objects objects = { .word_size = rt->arch->word_size, .big_endian = rt->arch->big_endian };
    struct goc_root_scan scan = { .rt = rt, .objects = &objects, .unfiltered = true };
    bool *referenced = CF_NEW(&scan.arena, bool, chains->graph.waits->resources.len + 1);
    enum cf_status status = referenced != NULL ? serve_from_stacks(chains, &scan, referenced) : CF_NO_MEMORY;
    if (status == CF_OK)
        status = serve_from_timers(chains, &scan.arena, referenced);
    cf_arena_fini(&scan.arena);
    return status;
}
