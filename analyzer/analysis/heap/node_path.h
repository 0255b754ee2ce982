/* Names a node of the spanning tree by the shortest path that a programmer would recognise. */
#pragma once

#include "analyzer/analysis/heap/spanning.h"

struct goc_node_path {
    const char *text;            /* "main.cache.m", "main.serve: conn.buf", or from a type: "main.Server.cache.m" */
    const struct goc_root *root; /* NULL if it starts from a type */
};

CF_MUST enum cf_status goc_node_path(const struct goc_spanning_tree *spanning, const struct goc_heap_node *node,
                                     struct cf_arena *arena, struct goc_node_path *out);

/* An expression for one of the node's objects, such as "(*main.Server)(0xc000010000).cache.m"; NULL if there is none.
 */
const char *goc_node_expression(const struct goc_spanning_tree *spanning, const struct goc_heap_node *node,
                                struct cf_arena *arena);
