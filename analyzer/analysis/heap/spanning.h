/*
 * The heap as a tree of groups (tree.h) in which every live object lies under one of its holders. Unlike the dominator
 * tree it takes no walk of its own: it follows the links that marking left. A node's `retained` is therefore only what
 * is reached through it, and others may hold that too.
 */
#pragma once

#include "analyzer/analysis/heap/tree.h"

/* Ids among which some of a node's objects are. */
struct goc_id_range {
    uint32_t first;
    uint32_t end;
    uint32_t next; /* the index of the node's next range; 0 after its last */
};

struct goc_spanning_tree {
    const struct goc_census *census;
    struct goc_heap_tree tree;
    struct goc_id_table node_of;        /* 0 unless live */
    CF_VEC(struct goc_id_range) ranges; /* the first is empty */
    CF_VEC(uint32_t) first_range;       /* by node */
    /* The objects near the program's globals. They lie under those, whatever their links say. */
    CF_VEC(struct goc_object) seeds;
};

/* Computed on first use. CF_NOT_FOUND if the heap cannot be walked. */
CF_MUST enum cf_status goc_spanning_tree(struct goc_target *target, const struct goc_spanning_tree **out);

static inline const struct goc_heap_node *goc_parent_node(const struct goc_spanning_tree *spanning,
                                                          const struct goc_heap_node *node)
{
    return &spanning->tree.all.items[node->parent];
}

static inline uint32_t goc_node_index(const struct goc_spanning_tree *spanning, const struct goc_heap_node *node)
{
    return (uint32_t)(node - spanning->tree.all.items);
}

static inline uint32_t goc_node_of_id(const struct goc_spanning_tree *spanning, uint32_t id)
{
    return goc_id_get(&spanning->node_of, id);
}

/* The objects of one node. */
struct goc_members {
    const struct goc_spanning_tree *spanning;
    uint32_t node;
    uint64_t stride;
    struct goc_id_range left;
    uint64_t skip;
    struct goc_object object; /* the current one */
};

struct goc_members goc_members_of(const struct goc_spanning_tree *spanning, const struct goc_heap_node *node);
/* One in `stride` of them, from the first. */
struct goc_members goc_sample_of(const struct goc_spanning_tree *spanning, const struct goc_heap_node *node,
                                 uint64_t stride);
bool goc_next_member(struct goc_members *members);

/* The first of them; the node must have one. */
struct goc_object goc_first_member(const struct goc_spanning_tree *spanning, const struct goc_heap_node *node);
