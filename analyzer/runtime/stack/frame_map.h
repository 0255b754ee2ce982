/* Which words of a frame hold live pointers during a call. */
#pragma once

#include "analyzer/runtime/access/runtime.h"

struct goc_word_mask {
    const uint8_t *bits;
    uint64_t words;
};

/* A variable whose address is taken. It is live only if a live pointer leads to it. */
struct goc_stack_object {
    int64_t start; /* in a frame map: an offset, from the locals' top if negative, else from the arguments */
    uint64_t size;
    struct goc_word_mask mask; /* without bits if it could not be read */
    uint32_t frame;
    bool scanned;
};

/* What the compiler recorded for one call. */
struct goc_frame_map {
    bool has_locals;
    bool has_arguments;
    struct goc_word_mask locals;
    struct goc_word_mask arguments;
    CF_VEC(struct goc_stack_object) objects;
    enum cf_status objects_status;
};

/* Cached. */
CF_MUST enum cf_status goc_frame_map_of(struct goc_runtime *rt, const struct goc_site *site,
                                        const struct goc_frame_map **out);
