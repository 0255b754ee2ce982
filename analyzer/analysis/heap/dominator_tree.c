#include "analyzer/analysis/heap/dominator_tree.h"

#include "analyzer/analysis/heap/dominators.h"
#include "analyzer/analysis/heap/pointers.h"
#include "analyzer/analysis/heap/slices.h"

enum {
    SPEND_STEP = 1 << 12,
    PROGRESS_STEP = 1 << 19,
    LOOK_AHEAD = 32,
};

static const uint32_t UNVISITED = 1U << 31;
static const uint32_t STALE = 1U << 31; /* in the label of an edge from an object */

/* An edge that has yet to be taken; or, if `word` is not 0, the rest of the object of vertex `from`. */
struct visit {
    struct goc_object object;
    uint32_t from;
    uint32_t via;
    uint32_t word;
};

struct search {
    const struct goc_census *census;
    struct goc_query *query;
    uint32_t paid; /* the vertices that goc_spend has been called for */
    const struct cf_progress *progress;
    struct cf_arena arena;
    struct goc_dominators graph;
    uint32_t *vertex_of; /* by object id; until it is visited, its tag and UNVISITED, so that one read gives both */
    uint32_t *tag_of;    /* by vertex; 0 for a root, whose index is its `via` */
    CF_VEC(struct visit) stack;
};

static inline uint32_t enter(struct search *s, uint32_t id, uint32_t from, uint32_t via)
{
    /* Tag 0 means a root. An object has it only if the core changed since the census, and then takes any layout. */
    s->tag_of[s->graph.count] = CF_MAX(s->vertex_of[id] - UNVISITED, 2);
    uint32_t vertex = s->vertex_of[id] = goc_add_vertex(&s->graph, from, via);
    if (vertex % PROGRESS_STEP == 0 && s->progress->report != NULL)
        s->progress->report(s->progress->context, "finding dominators", vertex,
                            s->census->live.objects + s->census->root_set.all.len);
    return vertex;
}

__attribute__((always_inline)) static inline enum cf_status take_edge(struct search *s, struct goc_object object,
                                                                      uint32_t from, uint32_t via)
{
    const struct goc_heap_span *span = goc_span_of(&s->census->objects, object);
    uint32_t id = span->first_id + object.slot;
    if (s->vertex_of[id] < UNVISITED)
        return goc_add_edge(&s->graph, from, s->vertex_of[id], via);
    if (span->bytes == NULL) {
        enter(s, id, from, via);
        return CF_OK;
    }
    __builtin_prefetch(span->bytes + object.slot * span->object_size);
    return CF_PUSH(&s->arena, &s->stack, (struct visit){ object, from, via });
}

/* The part of an array that is within the length of its slice. All of it, unless that is its only holder. */
static struct goc_window window_of(const struct goc_census *census, struct goc_object array)
{
    struct goc_window window = { .used = UINT64_MAX };
    struct goc_back_link link = census->links[goc_object_id(&census->objects, array)];
    if (link.joined || link.from == 0 || link.word == GOC_FAR_WORD)
        return window;
    if (goc_held_by_root(link))
        goc_window_in_root(census, &census->root_set.refs.items[link.from - GOC_FROM_ROOT], &window);
    else
        goc_window_in_object(census, goc_object_of_id(&census->objects, link.from - 1), link.word, array, &window);
    return window;
}

static enum cf_status search_on(struct search *s)
{
    const struct goc_objects *objects = &s->census->objects;
    while (s->stack.len > 0) {
        if (s->graph.count - s->paid >= SPEND_STEP) {
            CF_TRY(goc_spend(s->query, s->graph.count - s->paid));
            s->paid = s->graph.count;
        }
        struct visit visit = s->stack.items[--s->stack.len];
        uint32_t id = goc_object_id(objects, visit.object);
        if (visit.word == 0 && s->vertex_of[id] < UNVISITED) {
            CF_TRY(goc_add_edge(&s->graph, visit.from, s->vertex_of[id], visit.via));
            continue;
        }
        uint32_t vertex = visit.word == 0 ? enter(s, id, visit.from, visit.via) : visit.from;
        struct goc_pointer_run run = goc_pointer_run(objects, visit.object, visit.word);
        goc_prefetch_around(goc_span_of(objects, visit.object), visit.object.slot);
        if (run.next != 0) {
            goc_prefetch_targets(objects, run, s->vertex_of);
            CF_TRY(CF_PUSH(&s->arena, &s->stack, (struct visit){ visit.object, vertex, 0, run.next }));
        }
        size_t first_child = s->stack.len;
        struct goc_object target;
        struct goc_window window = { .used = UINT64_MAX };
        if (goc_layout_of_tag(&s->census->layouts, s->tag_of[vertex])->role == GOC_ELEMENTS)
            window = window_of(s->census, visit.object);
        for (unsigned index; goc_run_next(objects, &run, &index, &target);) {
            uint32_t word = visit.word + index;
            bool stale = (uint64_t)word * objects->word_size - window.offset >= window.used;
            CF_TRY(take_edge(s, target, vertex, stale ? word | STALE : word));
        }
        /* A depth-first search cannot scan in address order, so it prefetches one level further. */
        for (size_t i = first_child; run.next != 0 && i < s->stack.len; i++)
            goc_prefetch_targets(objects, goc_pointer_run(objects, s->stack.items[i].object, 0), s->vertex_of);
    }
    return CF_OK;
}

static enum cf_status search_roots(struct search *s)
{
    const struct goc_root_set *root_set = &s->census->root_set;
    /* Each root's references as a list, by index + 1. */
    uint32_t *first = CF_NEW(&s->arena, uint32_t, root_set->all.len);
    uint32_t *next = CF_NEW(&s->arena, uint32_t, root_set->refs.len);
    if (first == NULL || next == NULL)
        return CF_NO_MEMORY;
    for (uint32_t i = (uint32_t)root_set->refs.len; i-- > 0;) {
        next[i] = first[root_set->refs.items[i].root];
        first[root_set->refs.items[i].root] = i + 1;
    }
    for (uint32_t root = 0; root < root_set->all.len; root++) {
        uint32_t vertex = goc_add_vertex(&s->graph, 0, root);
        for (uint32_t ref = first[root]; ref != 0; ref = next[ref - 1]) {
            CF_TRY(take_edge(s, root_set->refs.items[ref - 1].object, vertex, ref - 1));
            CF_TRY(search_on(s));
        }
    }
    return CF_OK;
}

static enum cf_status gather(const struct search *s, struct goc_tree_builder *builder)
{
    const struct goc_object_layouts *layouts = &s->census->layouts;
    const struct goc_dominators *graph = &s->graph;
    uint32_t *node_of = graph->ancestor;
    node_of[0] = goc_node_of_shared(s->census);
    for (uint32_t vertex = 1; vertex < graph->count; vertex++) {
        if (vertex % SPEND_STEP == 0)
            CF_TRY(goc_spend(s->query, SPEND_STEP));
        uint32_t dominator = graph->dominator[vertex];
        struct goc_edge edge = { goc_layout_of_tag(layouts, s->tag_of[dominator]), graph->via[vertex] };
        if (edge.via != GOC_INDIRECTLY && edge.via >= STALE)
            edge = (struct goc_edge){ edge.from, edge.via - STALE, true };
        if (s->tag_of[vertex] == 0)
            node_of[vertex] = goc_node_of_root(edge.via);
        else
            CF_TRY(goc_tree_child(builder, node_of[dominator], edge, goc_layout_of_tag(layouts, s->tag_of[vertex]),
                                  &node_of[vertex]));
    }
    CF_EACH (span, &s->census->objects.spans) {
        for (uint32_t id = span->first_id; id < span->first_id + span->slots; id++) {
            if (id + LOOK_AHEAD < s->census->objects.id_count && s->vertex_of[id + LOOK_AHEAD] < UNVISITED)
                __builtin_prefetch(&node_of[s->vertex_of[id + LOOK_AHEAD]]);
            if (s->vertex_of[id] < UNVISITED)
                goc_tally_add(&builder->tree.all.items[node_of[s->vertex_of[id]]].self, 1, span->object_size);
        }
    }
    return goc_tree_finish(builder);
}

static enum cf_status solve(struct search *s)
{
    size_t vertices = 1 + s->census->root_set.all.len + s->census->objects.id_count;
    CF_TRY(goc_dominators_init(&s->graph, &s->arena, vertices));
    s->vertex_of = cf_arena_table(&s->arena, s->census->objects.id_count, sizeof(uint32_t));
    s->tag_of = cf_arena_table(&s->arena, vertices, sizeof(uint32_t));
    if (s->vertex_of == NULL || s->tag_of == NULL)
        return CF_NO_MEMORY;
    for (uint32_t id = 0; id < s->census->objects.id_count; id++)
        s->vertex_of[id] = s->census->tags[id] | UNVISITED;
    CF_TRY(search_roots(s));
    cf_arena_release(&s->arena, s->stack.items, s->stack.cap * sizeof *s->stack.items);
    return goc_dominators_solve(&s->graph, s->query);
}

static enum cf_status build(struct search *s, struct goc_tree_builder *builder)
{
    CF_TRY(solve(s));
    CF_TRY(gather(s, builder));
    return goc_query_status(s->query);
}

/* The tree is built in an arena of its own, so that an attempt which is cancelled leaves nothing behind. */
static enum cf_status compute_tree(void *input, void *result)
{
    struct goc_target *target = input;
    struct search search = { .census = goc_census(target), .query = target->query, .progress = &target->progress };
    if (search.census == NULL)
        return CF_NOT_FOUND;
    struct cf_arena arena = { 0 };
    struct goc_tree_builder builder;
    enum cf_status status = goc_tree_begin(&builder, search.census, &arena, &search.arena);
    if (status == CF_OK)
        status = build(&search, &builder);
    if (status == CF_OK) {
        *(struct goc_heap_tree *)result = builder.tree;
        cf_arena_adopt(target->query->arena, &arena);
    }
    cf_arena_fini(&arena);
    cf_arena_fini(&search.arena);
    return status;
}

static enum cf_status add_up_sizes(struct search *s, const uint64_t **out)
{
    CF_TRY(solve(s));
    const struct goc_objects *objects = &s->census->objects;
    uint64_t *by_vertex = cf_arena_table(&s->arena, s->graph.count, sizeof *by_vertex);
    uint64_t *by_id = cf_arena_table(s->query->arena, objects->id_count, sizeof *by_id);
    if (by_vertex == NULL || by_id == NULL)
        return CF_NO_MEMORY;
    CF_EACH (span, &objects->spans) {
        for (uint32_t id = span->first_id; id < span->first_id + span->slots; id++) {
            if (s->vertex_of[id] < UNVISITED)
                by_vertex[s->vertex_of[id]] = span->object_size;
        }
    }
    for (uint32_t vertex = s->graph.count; vertex-- > 1;)
        by_vertex[s->graph.dominator[vertex]] += by_vertex[vertex];
    for (uint32_t id = 0; id < objects->id_count; id++)
        by_id[id] = s->vertex_of[id] < UNVISITED ? by_vertex[s->vertex_of[id]] : 0;
    *out = by_id;
    return goc_query_status(s->query);
}

static enum cf_status compute_sizes(void *input, void *result)
{
    struct goc_target *target = input;
    struct search search = { .census = goc_census(target), .query = target->query, .progress = &target->progress };
    enum cf_status status = search.census != NULL ? add_up_sizes(&search, result) : CF_NOT_FOUND;
    cf_arena_fini(&search.arena);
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

enum cf_status goc_dominator_tree(struct goc_target *target, const struct goc_heap_tree **out)
{
    static const struct goc_memo memo = { sizeof(struct goc_heap_tree), compute_tree };
    enum cf_status status;
    *out = goc_memo_get(target->query, &memo, target, &status);
    return status;
}
