/* The parts of a frame that can be written through a pointer. */
#pragma once

#include "analyzer/dataflow/blocks.h"

struct goc_exposed_part {
    int64_t start; /* relative to the cfa */
    int64_t size;
};

struct goc_exposure {
    CF_VEC(struct goc_exposed_part) parts;
};

/* `sp` has the stack pointer before each instruction, relative to the cfa. */
CF_MUST enum cf_status goc_find_exposure(struct goc_runtime *rt, const struct goc_blocks *blocks, const int64_t *sp,
                                         struct cf_arena *arena, struct goc_exposure *out);
