/*
 * Objects grouped by the path that leads to them: a tree whose nodes each stand for all objects of one type behind one
 * field. A type that points to itself stays one node, so a list of any length is one line. One that comes back through
 * others is told apart for three levels.
 */
#pragma once

#include "analyzer/analysis/heap/census.h"

enum {
    GOC_MAX_TREE_DEPTH = 64
};

struct goc_heap_node {
    const char *step;               /* from the parent, in source terms; "" within a map or channel */
    const struct cf_interned *type; /* NULL in a root */
    const struct goc_root *root;    /* of a root; NULL in the one for shared memory */
    uint32_t parent;
    uint32_t depth;                         /* 0 in a root */
    const struct goc_object_layout *layout; /* of its first object */
    bool recursive;                         /* it also has the objects that its own lead to */
    struct goc_tally self;
    uint64_t retained;               /* with all below it; set by goc_tree_finish, as are the next two */
    struct goc_heap_node **children; /* the most retained first */
    size_t child_count;
};

struct goc_heap_tree {
    /* The top, which is only the parent of roots; each root; shared memory; the rest. */
    CF_VEC(struct goc_heap_node) all;
};

const char *goc_node_root_name(const struct goc_heap_node *node);

struct goc_tree_builder {
    const struct goc_census *census;
    struct goc_heap_tree tree;
    struct cf_arena *arena;   /* of the tree */
    struct cf_arena *scratch; /* of the rest */
    struct cf_intern_table keys;
    struct goc_recent_node *recent;
    struct cf_text spelling;
    bool parts_first_link; /* the head of a list gets a node apart from the rest */
};

static inline uint32_t goc_node_of_root(uint32_t root)
{
    return root + 1;
}

static inline uint32_t goc_node_of_shared(const struct goc_census *census)
{
    return (uint32_t)census->root_set.all.len + 1;
}

/* How an object is pointed to. */
struct goc_edge {
    const struct goc_object_layout *from; /* NULL for a root's pointer */
    uint32_t via; /* the word within that object, or the index of the root's reference; or GOC_INDIRECTLY */
    bool stale;   /* it lies in an array, outside the slice that led there */
};

#define GOC_INDIRECTLY UINT32_MAX /* by more than one path */

void goc_spell_edge(const struct goc_census *census, struct goc_edge edge, struct cf_text *text);

CF_MUST enum cf_status goc_tree_begin(struct goc_tree_builder *builder, const struct goc_census *census,
                                      struct cf_arena *arena, struct cf_arena *scratch);
/* The node of an object of `layout`, given that of the object or root before it. It is added if it is new. */
CF_MUST enum cf_status goc_tree_child(struct goc_tree_builder *builder, uint32_t parent, struct goc_edge edge,
                                      const struct goc_object_layout *layout, uint32_t *out);
CF_MUST enum cf_status goc_tree_finish(struct goc_tree_builder *builder);
