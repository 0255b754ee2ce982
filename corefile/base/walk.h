/* Bounds a walk along links in target memory: by length, and at a cycle (Brent's method). */
#pragma once

#include "corefile/base/status.h"

struct cf_walk {
    uint64_t steps;
    uint64_t limit;
    cf_addr mark;
};

static inline struct cf_walk cf_walk_begin(uint64_t limit)
{
    return (struct cf_walk){ .limit = limit };
}

/* CF_INVALID in a cycle, which may have been walked up to three times by then; CF_LIMIT past the limit. */
CF_MUST static inline enum cf_status cf_walk_step(struct cf_walk *walk, cf_addr node)
{
    if (walk->steps > 0 && node == walk->mark)
        return CF_INVALID;
    if (++walk->steps > walk->limit)
        return CF_LIMIT;
    if ((walk->steps & (walk->steps - 1)) == 0)
        walk->mark = node;
    return CF_OK;
}
