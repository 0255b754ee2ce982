/* Sets of addresses, as ranges. A zeroed one is empty. */
#pragma once

#include "corefile/base/vec.h"

struct cf_extent {
    cf_addr start;
    cf_addr end;
};

struct cf_extents {
    CF_VEC(struct cf_extent) all;
};

CF_MUST enum cf_status cf_extents_add(struct cf_arena *arena, struct cf_extents *extents, cf_addr start, cf_addr end);

/* Sorts the ranges, and joins those that touch. */
void cf_extents_merge(struct cf_extents *extents);

/* In merged ranges: the first stretch of the set within `within`. If there is none, it is empty and at the end. */
struct cf_extent cf_extents_first(const struct cf_extents *extents, struct cf_extent within);

uint64_t cf_extents_size(const struct cf_extents *extents);
