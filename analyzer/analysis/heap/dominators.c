#include "analyzer/analysis/heap/dominators.h"

enum {
    SPEND_STEP = 1 << 12
};

/* An edge to an earlier vertex. No other kind need be stored, and most heaps have few. */
struct goc_late_edge {
    uint32_t from;
    uint32_t next; /* index + 1 */
};

struct solver {
    struct goc_dominators *d;
    uint32_t *best;   /* on the compressed path above a vertex, the one with the least semidominator; 0 for itself */
    uint32_t *bucket; /* the first vertex that waits for this one; once that is done, the next that waits with it */
    CF_VEC(uint32_t) path;
};

enum cf_status goc_dominators_init(struct goc_dominators *d, struct cf_arena *arena, size_t most_vertices)
{
    *d = (struct goc_dominators){ .arena = arena, .count = 1 };
    uint32_t **arrays[] = { &d->dominator, &d->via, &d->semi, &d->ancestor };
    for (size_t i = 0; i < CF_COUNT(arrays); i++) {
        *arrays[i] = cf_arena_table(arena, most_vertices, sizeof(uint32_t));
        if (*arrays[i] == NULL)
            return CF_NO_MEMORY;
    }
    return CF_OK;
}

enum cf_status goc_add_edge(struct goc_dominators *d, uint32_t from, uint32_t to, uint32_t via)
{
    if (from < d->semi[to]) {
        d->semi[to] = from;
        d->via[to] = via;
    } else if (to < d->subtree && d->semi[to] != 0) {
        d->semi[to] = 0;
        d->via[to] = UINT32_MAX;
    }
    if (from <= to || d->semi[to] == 0)
        return CF_OK;
    if (d->late_edges.len == UINT32_MAX)
        return CF_LIMIT;
    CF_TRY(CF_PUSH(d->arena, &d->late_edges, (struct goc_late_edge){ from, d->dominator[to] }));
    d->dominator[to] = (uint32_t)d->late_edges.len;
    return CF_OK;
}

static uint32_t best_of(const struct solver *s, uint32_t vertex)
{
    return s->best[vertex] != 0 ? s->best[vertex] : vertex;
}

/* Among `vertex` and its ancestors after `current`, the one with the least semidominator. */
static enum cf_status evaluate(struct solver *s, uint32_t vertex, uint32_t current, uint32_t *out)
{
    uint32_t *ancestor = s->d->ancestor;
    for (uint32_t at = vertex; ancestor[at] > current; at = ancestor[at])
        CF_TRY(CF_PUSH(s->d->arena, &s->path, at));
    while (s->path.len > 0) {
        uint32_t at = s->path.items[--s->path.len];
        uint32_t above = best_of(s, ancestor[at]);
        if (s->d->semi[above] < s->d->semi[best_of(s, at)])
            s->best[at] = above;
        ancestor[at] = ancestor[ancestor[at]];
    }
    *out = best_of(s, vertex);
    return CF_OK;
}

static enum cf_status process(struct solver *s, uint32_t vertex)
{
    struct goc_dominators *d = s->d;
    uint32_t best;
    for (uint32_t waiting = s->bucket[vertex]; waiting != 0; waiting = s->bucket[waiting]) {
        CF_TRY(evaluate(s, waiting, vertex, &best));
        d->dominator[waiting] = d->semi[best] < vertex ? best : vertex;
    }
    for (uint32_t edge = d->dominator[vertex]; edge != 0; edge = d->late_edges.items[edge - 1].next) {
        CF_TRY(evaluate(s, d->late_edges.items[edge - 1].from, vertex, &best));
        if (d->semi[best] < d->semi[vertex]) {
            d->semi[vertex] = d->semi[best];
            d->via[vertex] = UINT32_MAX;
        }
    }
    uint32_t semi = d->dominator[vertex] = d->semi[vertex];
    if (semi != 0 && semi != d->ancestor[vertex]) {
        s->bucket[vertex] = s->bucket[semi];
        s->bucket[semi] = vertex;
    }
    return CF_OK;
}

enum cf_status goc_dominators_solve(struct goc_dominators *d, struct goc_query *query)
{
    struct solver s = { d, CF_NEW(d->arena, uint32_t, d->count), CF_NEW(d->arena, uint32_t, d->count) };
    if (s.best == NULL || s.bucket == NULL)
        return CF_NO_MEMORY;
    for (uint32_t vertex = d->count - 1; vertex > 0; vertex--) {
        if (vertex % SPEND_STEP == 0)
            CF_TRY(goc_spend(query, SPEND_STEP));
        CF_TRY(process(&s, vertex));
    }
    for (uint32_t vertex = 1; vertex < d->count; vertex++) {
        if (d->dominator[vertex] != d->semi[vertex]) {
            d->dominator[vertex] = d->dominator[d->dominator[vertex]];
            d->via[vertex] = UINT32_MAX;
        }
    }
    return CF_OK;
}
