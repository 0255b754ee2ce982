/*
 * The dominators of the heap's objects. Most lie in plain trees, where each is dominated by the holder that its link
 * names. Only the skeleton is searched: the objects with several holders or a crosslink, and all holders above them.
 */
#pragma once

#include "analyzer/analysis/heap/dominators.h"
#include "analyzer/analysis/heap/tree.h"

#define GOC_NO_OBJECT UINT32_MAX

struct goc_skeleton {
    struct goc_dominators graph;
    uint32_t *id_of; /* by vertex; GOC_NO_OBJECT for the top and for a root, whose index is its `via` */
};

CF_MUST enum cf_status goc_solve_skeleton(struct goc_target *target, const struct goc_census *census,
                                          struct cf_arena *arena, struct goc_skeleton *out);

/* The edge from the dominator of a vertex that is an object. */
struct goc_edge goc_dominating_edge(const struct goc_census *census, const struct goc_skeleton *skeleton,
                                    uint32_t vertex);
