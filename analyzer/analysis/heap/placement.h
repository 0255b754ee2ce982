/* Files each live object in a tree of groups (tree.h), under the group of the holder that its link names. */
#pragma once

#include "analyzer/analysis/heap/tree.h"

struct goc_placement {
    struct goc_id_table *node_of; /* the objects that have a node already keep it */
    bool tell_stale;              /* what an array holds beyond the length of its slice gets nodes of its own */
    /* May be NULL. It is told of the ids [first, end) of one node, in their order. */
    enum cf_status (*visit_run)(void *context, uint32_t node, uint32_t first, uint32_t end);
    void *context;
};

/* Also counts all objects into their nodes, and finishes the tree. */
CF_MUST enum cf_status goc_place_objects(struct goc_query *query, struct goc_tree_builder *tree,
                                         const struct goc_placement *how);
