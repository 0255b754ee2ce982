/* What a frame that is stopped at one instruction has locked, and what it has still to do. */
#pragma once

#include "analyzer/analysis/waits/code/lock_states.h"
#include "analyzer/runtime/stack/unwind.h"

struct goc_frame_lock {
    struct goc_lock_fact fact;
    bool located; /* `where` is set */
    struct goc_recipe where;
};

struct goc_frame_release {
    enum goc_release_op release;
    cf_addr pc;
    struct goc_recipe where;
};

struct goc_frame_facts {
    CF_VEC(struct goc_frame_lock) locks;
    CF_VEC(struct goc_frame_release) ahead; /* calls of Done, and channel operations */
    bool opaque;                            /* it could not be followed, and may have released anything */
};

CF_MUST enum cf_status goc_frame_facts_of(const struct goc_function *function, const struct goc_frame *frame,
                                          struct cf_arena *arena, struct goc_frame_facts *out);
