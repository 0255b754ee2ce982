#include "analyzer/analysis/heap/skeleton.h"

#include "analyzer/analysis/heap/batch.h"
#include "analyzer/analysis/heap/slices.h"

enum {
    SPEND_STEP = 1 << 12,
    PENDING_EDGES = 64,
    PROGRESS_STEP = 1 << 19,
};

static const uint32_t STALE = 1U << 31; /* in the label of an edge from an object */

/* Of the skeleton's objects, only an inner one may point to others, and has to be read. */
static const uint32_t LEAF = UINT32_MAX - 1;
static const uint32_t INNER = UINT32_MAX;

/* An edge that has yet to be taken; or, if `word` is not 0, the rest of the object of vertex `from`. */
struct visit {
    struct goc_object object;
    uint32_t from;
    uint32_t via;
    uint32_t word;
};

struct edge {
    uint32_t from;
    uint32_t to;
    uint32_t via;
};

struct search {
    const struct goc_census *census;
    struct goc_query *query;
    const struct cf_progress *progress;
    struct cf_arena arena;
    struct goc_skeleton *out;
    uint32_t paid;       /* the vertices that goc_spend has been called for */
    uint32_t vertices;   /* that there will be */
    uint32_t *vertex_of; /* by id; 0 outside the skeleton, and LEAF or INNER until it is visited */
    CF_VEC(struct visit) stack;
    struct edge pending[PENDING_EDGES]; /* to vertices that were visited, while those are being loaded */
    size_t pending_count;
};

static void add_with_holders(struct search *s, uint32_t id, bool inner)
{
    const struct goc_links *links = s->census->links;
    for (;; inner = true) {
        if (s->vertex_of[id] != 0) {
            s->vertex_of[id] = inner ? INNER : s->vertex_of[id];
            return;
        }
        struct goc_back_link link = goc_link_of(links, id);
        /* A pointer back to the holder is no crosslink, but it makes that one joined. */
        s->vertex_of[id] = inner || (!link.by_root && goc_link_of(links, link.from).joined) ? INNER : LEAF;
        s->vertices++;
        if (link.by_root)
            return;
        id = link.from;
    }
}

static void find_members(struct search *s)
{
    const struct goc_links *links = s->census->links;
    for (uint32_t id = 0; id < s->census->objects.id_count; id++) {
        if (goc_link_of(links, id).joined || goc_bit(links->crosslinked, id))
            add_with_holders(s, id, goc_bit(links->crosslinked, id));
    }
}

static inline uint32_t enter(struct search *s, uint32_t id, uint32_t from, uint32_t via)
{
    s->out->id_of[s->out->graph.count] = id;
    uint32_t vertex = s->vertex_of[id] = goc_add_vertex(&s->out->graph, from, via);
    if (vertex % PROGRESS_STEP == 0 && s->progress->report != NULL)
        s->progress->report(s->progress->context, "finding dominators", vertex, s->vertices);
    return vertex;
}

static enum cf_status add_pending(struct search *s)
{
    for (size_t i = 0; i < s->pending_count; i++)
        CF_TRY(goc_add_edge(&s->out->graph, s->pending[i].from, s->pending[i].to, s->pending[i].via));
    s->pending_count = 0;
    return CF_OK;
}

static inline enum cf_status add_edge(struct search *s, struct edge edge)
{
    __builtin_prefetch(&s->out->graph.semi[edge.to]);
    __builtin_prefetch(&s->out->graph.via[edge.to]);
    s->pending[s->pending_count++] = edge;
    return s->pending_count == PENDING_EDGES ? add_pending(s) : CF_OK;
}

static inline enum cf_status take_edge(struct search *s, struct goc_object object, uint32_t from, uint32_t via)
{
    const struct goc_heap_span *span = goc_span_of(&s->census->objects, object);
    uint32_t id = span->first_id + object.slot;
    if (s->vertex_of[id] == 0)
        return CF_OK;
    if (s->vertex_of[id] < LEAF)
        return add_edge(s, (struct edge){ from, s->vertex_of[id], via });
    if (span->bytes == NULL || s->vertex_of[id] == LEAF) {
        enter(s, id, from, via);
        return CF_OK;
    }
    goc_prefetch_object(span, object.slot);
    __builtin_prefetch(&s->census->links->entries[id]);
    return CF_PUSH(&s->arena, &s->stack, (struct visit){ object, from, via });
}

/* Takes the edges in a part of an object, from `word` on. */
static enum cf_status scan(struct search *s, struct goc_object object, uint32_t vertex, uint32_t word)
{
    const struct goc_objects *objects = &s->census->objects;
    struct goc_pointer_batch batch;
    batch.len = 0;
    goc_prefetch_around(goc_span_of(objects, object), object.slot);
    word = goc_batch_add_object(&batch, objects, object, word);
    if (word != 0)
        CF_TRY(CF_PUSH(&s->arena, &s->stack, (struct visit){ object, vertex, 0, word }));
    goc_batch_resolve(&batch, objects, s->vertex_of, sizeof *s->vertex_of);
    struct goc_window window = goc_window_of_array(s->census, object);
    CF_EACH (pointer, &batch) {
        bool stale = goc_is_outside(window, (uint64_t)pointer->word * objects->word_size);
        CF_TRY(take_edge(s, pointer->target, vertex, stale ? pointer->word | STALE : pointer->word));
    }
    return CF_OK;
}

static enum cf_status search_on(struct search *s)
{
    struct goc_dominators *graph = &s->out->graph;
    while (s->stack.len > 0) {
        if (graph->count - s->paid >= SPEND_STEP) {
            CF_TRY(goc_spend(s->query, graph->count - s->paid));
            s->paid = graph->count;
        }
        struct visit visit = s->stack.items[--s->stack.len];
        uint32_t id = goc_object_id(&s->census->objects, visit.object);
        if (visit.word == 0 && s->vertex_of[id] < LEAF)
            CF_TRY(add_edge(s, (struct edge){ visit.from, s->vertex_of[id], visit.via }));
        else
            CF_TRY(
                scan(s, visit.object, visit.word == 0 ? enter(s, id, visit.from, visit.via) : visit.from, visit.word));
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
        uint32_t vertex = goc_add_vertex(&s->out->graph, 0, root);
        s->out->id_of[vertex] = GOC_NO_OBJECT;
        for (uint32_t ref = first[root]; ref != 0; ref = next[ref - 1]) {
            CF_TRY(take_edge(s, root_set->refs.items[ref - 1].object, vertex, ref - 1));
            CF_TRY(search_on(s));
        }
        CF_TRY(add_pending(s));
    }
    return CF_OK;
}

static enum cf_status search(struct search *s, struct cf_arena *arena)
{
    uint32_t count = s->census->objects.id_count;
    s->vertex_of = cf_arena_table(&s->arena, count, sizeof(uint32_t));
    if (s->vertex_of == NULL)
        return CF_NO_MEMORY;
    s->vertices = 1 + (uint32_t)s->census->root_set.all.len;
    find_members(s);
    CF_TRY(goc_dominators_init(&s->out->graph, arena, s->vertices));
    s->out->id_of = cf_arena_table(arena, s->vertices, sizeof(uint32_t));
    if (s->out->id_of == NULL)
        return CF_NO_MEMORY;
    s->out->id_of[0] = GOC_NO_OBJECT;
    return search_roots(s);
}

enum cf_status goc_solve_skeleton(struct goc_target *target, const struct goc_census *census, struct cf_arena *arena,
                                  struct goc_skeleton *out)
{
    struct search s = { census, target->query, &target->progress, .out = out };
    enum cf_status status = search(&s, arena);
    cf_arena_fini(&s.arena);
    return status == CF_OK ? goc_dominators_solve(&out->graph, target->query) : status;
}

struct goc_edge goc_dominating_edge(const struct goc_census *census, const struct goc_skeleton *skeleton,
                                    uint32_t vertex)
{
    uint32_t holder = skeleton->id_of[skeleton->graph.dominator[vertex]];
    uint32_t via = skeleton->graph.via[vertex];
    bool stale = via != GOC_INDIRECTLY && via >= STALE;
    return (struct goc_edge){ holder != GOC_NO_OBJECT ? goc_layout_of_id(census, holder) : NULL,
                              stale ? via - STALE : via, stale };
}
