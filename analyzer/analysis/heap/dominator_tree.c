#include "analyzer/analysis/heap/dominator_tree.h"

#include "analyzer/analysis/heap/placement.h"
#include "analyzer/analysis/heap/skeleton.h"

enum {
    LOOK_AHEAD = 16
};

static enum cf_status place_skeleton(const struct goc_skeleton *skeleton, struct goc_tree_builder *builder,
                                     struct goc_id_table *node_of)
{
    const struct goc_census *census = builder->census;
    const struct goc_dominators *graph = &skeleton->graph;
    uint32_t *nodes = graph->ancestor; /* by vertex */
    nodes[0] = goc_node_of_shared(census);
    for (uint32_t vertex = 1; vertex < graph->count; vertex++) {
        uint32_t later = skeleton->id_of[CF_MIN(vertex + LOOK_AHEAD, graph->count - 1)];
        if (later != GOC_NO_OBJECT) {
            __builtin_prefetch(&census->links->entries[later]);
            __builtin_prefetch(goc_id_low(node_of, later));
        }
        uint32_t id = skeleton->id_of[vertex];
        if (id == GOC_NO_OBJECT) {
            nodes[vertex] = goc_node_of_root(graph->via[vertex]);
            continue;
        }
        CF_TRY(goc_tree_child(builder, nodes[graph->dominator[vertex]], goc_dominating_edge(census, skeleton, vertex),
                              goc_layout_of_id(census, id), &nodes[vertex]));
        goc_id_set(node_of, id, nodes[vertex]);
    }
    return CF_OK;
}

static enum cf_status build_tree(struct goc_target *target, const struct goc_census *census, struct cf_arena *arena,
                                 struct cf_arena *scratch, struct goc_heap_tree *out)
{
    struct goc_skeleton skeleton;
    struct goc_tree_builder builder;
    struct goc_id_table node_of;
    uint32_t count = census->objects.id_count;
    CF_TRY(goc_solve_skeleton(target, census, scratch, &skeleton));
    CF_TRY(goc_tree_begin(&builder, census, arena, scratch));
    CF_TRY(goc_id_table_init(&node_of, scratch, count, cf_arena_table(scratch, count, sizeof(uint16_t)),
                             sizeof(uint16_t)));
    CF_TRY(place_skeleton(&skeleton, &builder, &node_of));
    CF_TRY(goc_place_objects(target->query, &builder, &(struct goc_placement){ &node_of, .tell_stale = true }));
    *out = builder.tree;
    return CF_OK;
}

/* The tree is built in an arena of its own, so that an attempt which is cancelled leaves nothing behind. */
static enum cf_status compute_tree(void *input, void *result)
{
    struct goc_target *target = input;
    const struct goc_census *census = goc_census(target);
    struct cf_arena arena = { 0 };
    struct cf_arena scratch = { 0 };
    enum cf_status status = census != NULL ? build_tree(target, census, &arena, &scratch, result) : CF_NOT_FOUND;
    if (status == CF_OK)
        cf_arena_adopt(target->query->arena, &arena);
    cf_arena_fini(&arena);
    cf_arena_fini(&scratch);
    return status;
}

enum cf_status goc_dominator_tree(struct goc_target *target, const struct goc_heap_tree **out)
{
    static const struct goc_memo memo = { sizeof(struct goc_heap_tree), compute_tree };
    enum cf_status status;
    *out = goc_memo_get(target->query, &memo, target, &status);
    return status;
}

/* By id; GOC_NO_OBJECT where the dominator is no object. */
static void list_dominators(const struct goc_census *census, const struct goc_skeleton *skeleton, uint32_t *out)
{
    for (uint32_t id = 0; id < census->objects.id_count; id++) {
        struct goc_back_link link = goc_link_of(census->links, id);
        out[id] = goc_is_live(census, id) && !link.by_root ? link.from : GOC_NO_OBJECT;
    }
    for (uint32_t vertex = 1; vertex < skeleton->graph.count; vertex++) {
        if (skeleton->id_of[vertex] != GOC_NO_OBJECT)
            out[skeleton->id_of[vertex]] = skeleton->id_of[skeleton->graph.dominator[vertex]];
    }
}

/* An object's size is passed up once all that it dominates have passed up theirs, and the sweep has added its own. */
static void add_up_sizes(const struct goc_census *census, const uint32_t *dominator_of, uint32_t *awaited,
                         uint64_t *sizes)
{
    for (uint32_t id = 0; id < census->objects.id_count; id++) {
        if (dominator_of[id] != GOC_NO_OBJECT)
            awaited[dominator_of[id]]++;
    }
    CF_EACH (span, &census->objects.spans) {
        for (uint32_t id = span->first_id; id < span->first_id + span->slots; id++) {
            sizes[id] += goc_is_live(census, id) ? span->object_size : 0;
            for (uint32_t at = id; at <= id && awaited[at] == 0 && dominator_of[at] != GOC_NO_OBJECT;
                 at = dominator_of[at]) {
                sizes[dominator_of[at]] += sizes[at];
                awaited[dominator_of[at]]--;
            }
        }
    }
}

static enum cf_status find_sizes(struct goc_target *target, const struct goc_census *census, struct cf_arena *scratch,
                                 const uint64_t **out)
{
    uint32_t count = census->objects.id_count;
    struct goc_skeleton skeleton;
    CF_TRY(goc_solve_skeleton(target, census, scratch, &skeleton));
    CF_TRY(goc_spend(target->query, count));
    uint32_t *dominator_of = cf_arena_table(scratch, count, sizeof(uint32_t));
    uint32_t *awaited = cf_arena_table(scratch, count, sizeof(uint32_t));
    uint64_t *sizes = cf_arena_table(target->query->arena, count, sizeof *sizes);
    if (dominator_of == NULL || awaited == NULL || sizes == NULL)
        return CF_NO_MEMORY;
    list_dominators(census, &skeleton, dominator_of);
    add_up_sizes(census, dominator_of, awaited, sizes);
    *out = sizes;
    return CF_OK;
}

static enum cf_status compute_sizes(void *input, void *result)
{
    struct goc_target *target = input;
    const struct goc_census *census = goc_census(target);
    struct cf_arena scratch = { 0 };
    enum cf_status status = census != NULL ? find_sizes(target, census, &scratch, result) : CF_NOT_FOUND;
    cf_arena_fini(&scratch);
    return status;
}

enum cf_status goc_retained_sizes(struct goc_target *target, const uint64_t **out)
{
    static const struct goc_memo memo = { sizeof *out, compute_sizes };
    enum cf_status status;
    const uint64_t *const *sizes = goc_memo_get(target->query, &memo, target, &status);
    *out = sizes != NULL ? *sizes : NULL;
    return status;
}
