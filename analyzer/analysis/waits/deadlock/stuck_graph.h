/* A graph of dependencies, in which the nodes that can never go on, and their cycles, are found. */
#pragma once

#include "corefile/base/vec.h"

/* Edges are numbered from 1, so that 0 ends a list. */
struct goc_dependency {
    uint32_t from;
    uint32_t to;
    uint32_t next_out;
    uint32_t next_in;
};

struct goc_stuck_node {
    uint32_t first_out;
    uint32_t first_in;
    uint32_t stuck_edges;
    uint32_t cycle; /* the same for all nodes that lead to each other; 0 if it is in no cycle */
    bool needs_all; /* it is stuck while any one of its dependencies is; else only while all are */
    bool stuck;
};

struct goc_stuck_graph {
    struct cf_arena *arena;
    struct goc_stuck_node *nodes;
    uint32_t node_count;
    CF_VEC(struct goc_dependency) edges;
    uint32_t cycle_count;
    uint32_t *work;
};

CF_MUST enum cf_status goc_stuck_init(struct goc_stuck_graph *graph, struct cf_arena *arena, size_t node_count);
CF_MUST enum cf_status goc_stuck_link(struct goc_stuck_graph *graph, uint32_t from, uint32_t to);

/* Call once all edges are in. Marks as stuck each node but those without dependencies, and those that these unblock. */
void goc_stuck_propagate(struct goc_stuck_graph *graph);

/* Says that a node can go on after all. */
void goc_stuck_unblock(struct goc_stuck_graph *graph, uint32_t node);

/* Numbers the cycles among the stuck nodes from 1. */
CF_MUST enum cf_status goc_stuck_find_cycles(struct goc_stuck_graph *graph);

/* Gives each stuck node outside the cycles the number of the nearest one that it depends on. */
void goc_stuck_blame(const struct goc_stuck_graph *graph, uint32_t *cycle_of);
