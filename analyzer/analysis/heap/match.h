/* Whether an object, and what it points to, could have a type. It takes the types that are known already for true. */
#pragma once

#include "analyzer/analysis/heap/census.h"

struct goc_matcher {
    struct goc_census *census;
    uint64_t steps;    /* in all */
    unsigned evidence; /* the pointers that led to what the type says, in the last match */
};

/* `layout` is that of a value or a map. */
bool goc_matches(struct goc_matcher *matcher, struct goc_object object, struct goc_object_layout *layout);
