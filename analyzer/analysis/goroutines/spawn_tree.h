/* Who started whom. Goroutines that like parents started at one go statement share a node. */
#pragma once

#include "analyzer/snapshot/goroutine.h"

enum {
    GOC_MAX_SPAWN_DEPTH = 32
};

struct goc_spawn_node {
    const struct goc_call *function; /* the outermost of the program's calls; may be NULL */
    CF_VEC(const struct goc_goroutine *) members;
    CF_VEC(struct goc_spawn_node *) children;
    size_t depth;
};

/* `root` gets as children those whose parent is unknown or has ended. The runtime's goroutines are left out. */
CF_MUST enum cf_status goc_build_spawn_tree(struct cf_arena *arena, const struct goc_goroutine_list *list,
                                            struct goc_spawn_node *root);
