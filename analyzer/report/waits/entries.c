#include "analyzer/report/waits/entries.h"

#include "analyzer/report/waits/words.h"

static const struct goc_wait_limits digest_limits = { 8, 3, 5, 3, 3, 1 };
static const struct goc_wait_limits usual_limits = { 200, 12, 12, 8, 50, 3 };
static const struct goc_wait_limits no_limits = { SIZE_MAX, SIZE_MAX, SIZE_MAX, 1000, SIZE_MAX, SIZE_MAX };

/* Resources that differ only in who waits on them, and are waited on in one place. */
struct cluster {
    CF_VEC(const struct goc_resource *) resources;
    size_t waiters;
    int rank;
};

typedef CF_VEC(struct cluster *) cluster_list;

static int32_t line_of(const struct goc_waits_view *view, const struct goc_waiter *waiter)
{
    const struct goc_location *location = goc_position_of(view, waiter->g)->call.location;
    return location != NULL ? location->line : 0;
}

/* The waiter by which a resource is classed. It does not depend on the order in which they came. */
static const struct goc_waiter *leading_waiter(const struct goc_waits_view *view, const struct goc_resource *resource)
{
    const struct goc_waiter *best = resource->waiters;
    for (const struct goc_waiter *waiter = best->next; waiter != NULL; waiter = waiter->next)
        if (line_of(view, waiter) < line_of(view, best))
            best = waiter;
    return best;
}

static uint64_t cluster_key(const struct goc_waits_view *view, const struct goc_waiter *waiter)
{
    const struct goc_resource *resource = waiter->resource;
    const struct goc_resource_details *details = goc_details_of(view, resource);
    uint64_t key = cf_hash_mix(cf_hash_mix(0, resource->kind), goc_position_of(view, waiter->g)->line_key);
    key = cf_hash_mix(key, (uintptr_t)goc_resource_noun(view, resource));
    key =
        cf_hash_mix(key, waiter->op * 8 + (details->due != 0) * 4 + resource->has_timer * 2 + (details->name != NULL));
    if (goc_stands_alone(view, resource))
        return cf_hash_mix(key, resource->index);
    return resource->kind == GOC_WAIT_CHANNEL ? cf_hash_mix(key, resource->channel.cap) : key;
}

/* Whether the waiter's select has another case that would look the same. */
static bool has_twin(const struct goc_waits_view *view, const struct goc_waiter *first)
{
    const struct goc_resource *resource = first->resource;
    for (const struct goc_waiter *w = goc_blocked_of(view->waits, first->g)->cases; w != NULL; w = w->next_case)
        if (w->resource != resource && w->op == first->op && w->resource->kind == resource->kind &&
            goc_resource_noun(view, w->resource) == goc_resource_noun(view, resource))
            return true;
    return false;
}

/* Keeps apart the channels of one select that look alike. `depths` remembers, by stack, where the cases are. */
static uint64_t case_key(struct goc_runtime *rt, const struct goc_waits_view *view, struct cf_arena *arena,
                         struct cf_map *depths, const struct goc_waiter *waiter)
{
    const struct goc_g *g = waiter->g;
    if (!goc_blocked_of(view->waits, g)->selects || !has_twin(view, waiter))
        return 0;
    uintptr_t stack = (uintptr_t)goc_position_of(view, g)->stack;
    uint64_t *depth = cf_map_get(depths, stack);
    if (depth == NULL &&
        ((depth = CF_NEW(arena, uint64_t, 1)) == NULL || cf_map_put(arena, depths, stack, depth) != CF_OK ||
         goc_find_select_cases(rt, g, depth) != CF_OK))
        return 0;
    uint64_t index;
    return goc_select_case_of(rt, g, *depth, waiter->resource->addr, &index) == CF_OK ? index + 1 : 0;
}

/* Deadlocks come first. Receiving from a channel without a name is mostly idling, so it comes late. */
static int rank_of(const struct goc_waits_view *view, const struct goc_resource *resource)
{
    bool idle_channel = resource->kind == GOC_WAIT_CHANNEL && goc_details_of(view, resource)->name == NULL &&
                        resource->waiters->op == GOC_OP_RECEIVE;
    if (resource->in_deadlock)
        return -1;
    return idle_channel ? GOC_WAIT_SEMAPHORE : (int)resource->kind;
}

static int compare_clusters(const void *a, const void *b)
{
    const struct cluster *left = *(struct cluster *const *)a;
    const struct cluster *right = *(struct cluster *const *)b;
    const struct goc_resource *x = left->resources.items[0];
    const struct goc_resource *y = right->resources.items[0];
    if (left->rank != right->rank)
        return CF_ORDER(left->rank, right->rank);
    return left->waiters != right->waiters ? CF_ORDER(right->waiters, left->waiters) : CF_ORDER(x->index, y->index);
}

static enum cf_status make_clusters(struct goc_runtime *rt, const struct goc_waits_view *view, struct cf_arena *arena,
                                    cluster_list *clusters)
{
    struct cf_map by_key = { 0 };
    struct cf_map depths = { 0 };
    CF_EACH (resource, &view->waits->resources) {
        if ((*resource)->waiters->g->system && !view->all)
            continue;
        const struct goc_waiter *leader = leading_waiter(view, *resource);
        uint64_t key = cf_hash_mix(cluster_key(view, leader), case_key(rt, view, arena, &depths, leader));
        struct cluster *cluster = cf_map_get(&by_key, key);
        bool fresh = cluster == NULL;
        if (fresh && (cluster = CF_NEW(arena, struct cluster, 1)) == NULL)
            return CF_NO_MEMORY;
        CF_TRY(CF_PUSH(arena, &cluster->resources, *resource));
        cluster->waiters += (*resource)->waiter_count;
        if (fresh) {
            cluster->rank = rank_of(view, *resource);
            CF_TRY(cf_map_put(arena, &by_key, key, cluster));
            CF_TRY(CF_PUSH(arena, clusters, cluster));
        }
    }
    CF_SORT(clusters, compare_clusters);
    return CF_OK;
}

static enum cf_status add_entry(struct cf_arena *arena, struct goc_waits_view *view,
                                const struct goc_resource *const *resources, size_t count)
{
    const struct goc_resource *shown = resources[0];
    for (size_t i = 1; i < count; i++)
        if (goc_details_of(view, resources[i])->due < goc_details_of(view, shown)->due)
            shown = resources[i];
    return CF_PUSH(arena, &view->entries, (struct goc_wait_entry){ resources, count, shown });
}

enum cf_status goc_choose_wait_entries(const struct goc_report *report, struct cf_arena *arena,
                                       struct goc_waits_view *view)
{
    cluster_list clusters = { 0 };
    view->limits = view->all ? no_limits : report->digest ? digest_limits : usual_limits;
    if (report->options->top > 0)
        view->limits.clusters = view->limits.selects = (size_t)report->options->top;
    CF_TRY(make_clusters(report->target->rt, view, arena, &clusters));
    for (size_t i = 0; i < clusters.len; i++) {
        const struct cluster *cluster = clusters.items[i];
        if (i >= view->limits.clusters)
            view->unlisted += cluster->resources.len;
        else if (cluster->resources.len > view->limits.apart)
            CF_TRY(add_entry(arena, view, cluster->resources.items, cluster->resources.len));
        else
            CF_EACH (resource, &cluster->resources)
                CF_TRY(add_entry(arena, view, resource, 1));
    }
    return CF_OK;
}
