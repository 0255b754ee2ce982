/* The parts of a frame whose address is taken, so that any call or indirect store may change them. */
#pragma once

#include "analyzer/dataflow/blocks.h"

struct goc_frame_part {
    int64_t start; /* relative to the cfa */
    int64_t size;
};

struct goc_address_taken {
    CF_VEC(struct goc_frame_part) parts;
};

/* `sp` has the stack pointer before each instruction, relative to the cfa. */
CF_MUST enum cf_status goc_find_address_taken(struct goc_runtime *rt, const struct goc_blocks *blocks,
                                              const int64_t *sp, struct cf_arena *arena, struct goc_address_taken *out);
