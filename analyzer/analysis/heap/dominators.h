/*
 * Immediate dominators, by Lengauer and Tarjan's method with path compression and without recursion. The caller's
 * depth-first search adds the vertices in preorder, so they are numbers; vertex 0 is the root, and is there already.
 */
#pragma once

#include "analyzer/query/query.h"

struct goc_dominators {
    struct cf_arena *arena;
    uint32_t count;
    uint32_t subtree;    /* the root's latest child */
    uint32_t *dominator; /* by vertex, once solved; until then the head of its list of later edges */
    uint32_t *via;       /* the label of the edge from the dominator; UINT32_MAX if there is no such edge */
    uint32_t *semi;
    uint32_t *ancestor;
    CF_VEC(struct goc_late_edge) late_edges;
};

CF_MUST enum cf_status goc_dominators_init(struct goc_dominators *d, struct cf_arena *arena, size_t most_vertices);

/* Adds the next vertex and the edge that led to it. */
static inline uint32_t goc_add_vertex(struct goc_dominators *d, uint32_t parent, uint32_t via)
{
    d->semi[d->count] = d->ancestor[d->count] = parent;
    d->via[d->count] = via;
    d->subtree = parent == 0 ? d->count : d->subtree;
    return d->count++;
}

/* Adds an edge to a vertex that has been visited, from one whose search was not over then. It may come late, but
 * before the root gets its next child. */
CF_MUST enum cf_status goc_add_edge(struct goc_dominators *d, uint32_t from, uint32_t to, uint32_t via);

/* Afterwards `semi` and `ancestor` are free for the caller's use. */
CF_MUST enum cf_status goc_dominators_solve(struct goc_dominators *d, struct goc_query *query);
