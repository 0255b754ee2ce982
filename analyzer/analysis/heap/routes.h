/*
 * Objects gathered by the way that leads to them: a tree whose nodes each stand for all objects of one type behind one
 * field. A type that leads back to itself stays one node, so a list of any length is one line.
 */
#pragma once

#include "analyzer/analysis/heap/census.h"

enum {
    GOC_MAX_ROUTE_DEPTH = 64
};

struct goc_route {
    const char *step;                /* from the parent, in source terms; "" within a map or channel */
    const struct cf_interned *type;  /* NULL in a root */
    const struct goc_holder *holder; /* of a root; NULL in the one for shared memory */
    uint32_t parent;
    uint32_t depth; /* 0 in a root */
    struct goc_tally self;
    uint64_t retained;           /* with all below it; set by goc_routes_finish, as are the next two */
    struct goc_route **children; /* the most retained first */
    size_t child_count;
};

struct goc_routes {
    struct goc_census *census;
    struct cf_arena *arena;
    CF_VEC(struct goc_route) all; /* the top, which is only the parent of roots; each holder; shared memory; the rest */
    struct cf_intern_table keys;
    struct goc_recent_route *recent;
    struct cf_text spelling;
};

static inline uint32_t goc_route_of_holder(uint32_t holder)
{
    return holder + 1;
}

static inline uint32_t goc_route_of_shared(const struct goc_routes *routes)
{
    return (uint32_t)routes->census->holders.all.len + 1;
}

/* How an object is pointed to. */
struct goc_edge {
    const struct goc_shape *from; /* NULL for a root's pointer */
    uint32_t via;                 /* the word within that object, or the index of the hold; or GOC_INDIRECTLY */
};

#define GOC_INDIRECTLY UINT32_MAX /* by more than one way */

void goc_spell_edge(struct goc_census *census, struct goc_edge edge, struct cf_text *text);

CF_MUST enum cf_status goc_routes_init(struct goc_routes *routes, struct goc_census *census, struct cf_arena *arena);
/* The route of an object of `shape`, given that of the object or holder before it. */
CF_MUST enum cf_status goc_route_after(struct goc_routes *routes, uint32_t parent, struct goc_edge edge,
                                       const struct goc_shape *shape, uint32_t *out);
CF_MUST enum cf_status goc_routes_finish(struct goc_routes *routes);

const char *goc_root_name(const struct goc_route *root);

/* The dominator tree: a node retains what would be freed without its objects. */
CF_MUST enum cf_status goc_dominator_tree(struct goc_census *census, const struct cf_progress *progress,
                                          struct cf_arena *arena, struct goc_routes *out);
