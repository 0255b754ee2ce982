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

static uint64_t cluster_key(const struct goc_waits_view *view, const struct goc_resource *resource)
{
    const struct goc_resource_details *details = goc_details_of(view, resource);
    uint64_t key = cf_hash_mix(cf_hash_mix(0, resource->kind), goc_position_of(view, resource->waiters->g)->line_key);
    key = cf_hash_mix(key, (uintptr_t)goc_resource_noun(view, resource));
    key = cf_hash_mix(key, resource->waiters->op * 8 + (details->due != 0) * 4 + resource->has_timer * 2 +
                               (details->name != NULL));
    if (goc_stands_alone(view, resource))
        return cf_hash_mix(key, resource->index);
    return resource->kind == GOC_WAIT_CHANNEL ? cf_hash_mix(key, resource->channel.cap) : key;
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

static enum cf_status make_clusters(const struct goc_waits_view *view, struct cf_arena *arena, cluster_list *clusters)
{
    struct cf_map by_key = { 0 };
    CF_EACH (resource, &view->waits->resources) {
        if ((*resource)->waiters->g->system && !view->all)
            continue;
        uint64_t key = cluster_key(view, *resource);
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
    CF_TRY(make_clusters(view, arena, &clusters));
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
