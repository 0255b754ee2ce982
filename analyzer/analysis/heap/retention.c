/* The heap's dominator tree, gathered into routes. */
#include "analyzer/analysis/heap/dominators.h"
#include "analyzer/analysis/heap/routes.h"

enum {
    PROGRESS_STEP = 1 << 19,
    LOOK_AHEAD = 32,
};

static const uint32_t UNVISITED = 1U << 31;

/* An edge that has yet to be taken; or, if `word` is not 0, the rest of the object of vertex `from`. */
struct visit {
    struct goc_object object;
    uint32_t from;
    uint32_t via;
    uint32_t word;
};

struct search {
    struct goc_census *census;
    const struct cf_progress *progress;
    struct cf_arena arena;
    struct goc_dominators graph;
    uint32_t *vertex_of; /* by object id; until it is visited, its claim and UNVISITED, so that one read gives both */
    uint32_t *claim_of;  /* by vertex; 0 for a holder, whose index is its `via` */
    CF_VEC(struct visit) stack;
};

static inline uint32_t enter(struct search *s, uint32_t id, uint32_t from, uint32_t via)
{
    /* An object has no claim only if the core has changed since the census; any shape keeps it from being a holder. */
    s->claim_of[s->graph.count] = CF_MAX(s->vertex_of[id] - UNVISITED, 2);
    uint32_t vertex = s->vertex_of[id] = goc_add_vertex(&s->graph, from, via);
    if (vertex % PROGRESS_STEP == 0 && s->progress->report != NULL)
        s->progress->report(s->progress->context, "finding dominators", vertex,
                            s->census->live.objects + s->census->holders.all.len);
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

static enum cf_status search_on(struct search *s)
{
    const struct goc_objects *objects = &s->census->objects;
    while (s->stack.len > 0) {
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
        for (unsigned index; goc_run_next(objects, &run, &index, &target);)
            CF_TRY(take_edge(s, target, vertex, visit.word + index));
        /* The search cannot choose its order, so it looks one step further ahead. */
        for (size_t i = first_child; run.next != 0 && i < s->stack.len; i++)
            goc_prefetch_targets(objects, goc_pointer_run(objects, s->stack.items[i].object, 0), s->vertex_of);
    }
    return CF_OK;
}

static enum cf_status search_holders(struct search *s)
{
    const struct goc_holders *holders = &s->census->holders;
    /* Each holder's holds as a list, by index + 1. */
    uint32_t *first = CF_NEW(&s->arena, uint32_t, holders->all.len);
    uint32_t *next = CF_NEW(&s->arena, uint32_t, holders->holds.len);
    if (first == NULL || next == NULL)
        return CF_NO_MEMORY;
    for (uint32_t i = (uint32_t)holders->holds.len; i-- > 0;) {
        next[i] = first[holders->holds.items[i].holder];
        first[holders->holds.items[i].holder] = i + 1;
    }
    for (uint32_t holder = 0; holder < holders->all.len; holder++) {
        uint32_t vertex = goc_add_vertex(&s->graph, 0, holder);
        for (uint32_t hold = first[holder]; hold != 0; hold = next[hold - 1]) {
            CF_TRY(take_edge(s, holders->holds.items[hold - 1].object, vertex, hold - 1));
            CF_TRY(search_on(s));
        }
    }
    return CF_OK;
}

static enum cf_status gather(const struct search *s, struct goc_routes *routes)
{
    const struct goc_shapes *shapes = &s->census->shapes;
    const struct goc_dominators *graph = &s->graph;
    uint32_t *route_of = graph->ancestor;
    route_of[0] = goc_route_of_shared(routes);
    for (uint32_t vertex = 1; vertex < graph->count; vertex++) {
        uint32_t dominator = graph->dominator[vertex];
        struct goc_edge edge = { goc_claimed_shape(shapes, s->claim_of[dominator]), graph->via[vertex] };
        if (s->claim_of[vertex] == 0)
            route_of[vertex] = goc_route_of_holder(edge.via);
        else
            CF_TRY(goc_route_after(routes, route_of[dominator], edge, goc_claimed_shape(shapes, s->claim_of[vertex]),
                                   &route_of[vertex]));
    }
    CF_EACH (span, &s->census->objects.spans) {
        for (uint32_t id = span->first_id; id < span->first_id + span->slots; id++) {
            if (id + LOOK_AHEAD < s->census->objects.id_count && s->vertex_of[id + LOOK_AHEAD] < UNVISITED)
                __builtin_prefetch(&route_of[s->vertex_of[id + LOOK_AHEAD]]);
            if (s->vertex_of[id] < UNVISITED)
                goc_tally_add(&routes->all.items[route_of[s->vertex_of[id]]].self, 1, span->object_size);
        }
    }
    return goc_routes_finish(routes);
}

static enum cf_status build(struct search *s, struct goc_routes *routes)
{
    size_t vertices = 1 + s->census->holders.all.len + s->census->objects.id_count;
    CF_TRY(goc_dominators_init(&s->graph, &s->arena, vertices));
    s->vertex_of = cf_arena_table(&s->arena, s->census->objects.id_count, sizeof(uint32_t));
    s->claim_of = cf_arena_table(&s->arena, vertices, sizeof(uint32_t));
    if (s->vertex_of == NULL || s->claim_of == NULL)
        return CF_NO_MEMORY;
    for (uint32_t id = 0; id < s->census->objects.id_count; id++)
        s->vertex_of[id] = s->census->claims[id] | UNVISITED;
    CF_TRY(search_holders(s));
    cf_arena_release(&s->arena, s->stack.items, s->stack.cap * sizeof *s->stack.items);
    CF_TRY(goc_dominators_solve(&s->graph));
    return gather(s, routes);
}

enum cf_status goc_dominator_tree(struct goc_census *census, const struct cf_progress *progress, struct cf_arena *arena,
                                  struct goc_routes *out)
{
    CF_TRY(goc_routes_init(out, census, arena));
    struct search search = { .census = census, .progress = progress };
    enum cf_status status = build(&search, out);
    cf_arena_fini(&search.arena);
    return status;
}
