/* Compares the heaps of two cores. Types and roots are matched by name, so the builds may differ. */
#pragma once

#include "analyzer/analysis/heap/tree.h"

/* A type or a root in two cores. */
struct goc_change {
    const char *name;
    int64_t objects;
    int64_t bytes;
    uint64_t bytes_now;
};

struct goc_changes {
    CF_VEC(struct goc_change) all; /* the greatest growth first; without those that did not change */
};

struct goc_growth {
    struct goc_change live;
    struct goc_changes types;
    struct goc_changes roots;
};

/* In the question's arena. `*out` is NULL if the older heap cannot be walked; that is noted as damage of `target`. */
CF_MUST enum cf_status goc_heap_growth(struct goc_target *target, const struct goc_census *now, struct goc_target *base,
                                       const struct goc_growth **out);

/* By node of `now`, how much more it retains than the node with the same path in the dominator tree of `base`. */
CF_MUST enum cf_status goc_tree_growth(struct goc_target *target, const struct goc_heap_tree *now,
                                       struct goc_target *base, const int64_t **out);
