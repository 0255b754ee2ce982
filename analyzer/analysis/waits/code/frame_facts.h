/* What a frame that is stopped at one instruction has locked, and what it has still to do. */
#pragma once

#include "analyzer/analysis/waits/code/lock_states.h"

struct goc_frame_lock {
    struct goc_lock_fact fact;
    bool located;  /* `where` is set */
    bool varies;   /* a loop has come round to its Lock again, perhaps with another lock than last time */
    bool reloaded; /* its address comes from a pointer in memory, which may have changed since the Lock */
    bool exposed;  /* and the frame has waited for another goroutine since, which is how that happens without a race */
    struct goc_recipe where;
};

struct goc_frame_release {
    enum goc_release_op release;
    cf_addr pc;
    struct goc_recipe where;
};

/* A call through a func value or an interface, whose callee the frame still has. */
struct goc_frame_call {
    struct goc_symbol callee;
    struct goc_recipe where;
    bool on_path;     /* it may have been made, or may yet be; else it is on a branch that the frame has not taken */
    bool in_progress; /* the next frame inwards is its callee */
};

struct goc_frame_facts {
    const struct goc_function *function;
    uint32_t block; /* where it stands */
    uint32_t insn;
    CF_VEC(struct goc_frame_call) calls;
    CF_VEC(struct goc_frame_lock) locks;
    CF_VEC(struct goc_frame_release) ahead; /* calls of Done, and channel operations */
    bool opaque;                            /* it could not be followed, and may have released anything */
};

/* `pc` is within a call in progress unless it is exact. `registers` says whether the frame has them. */
CF_MUST enum cf_status goc_frame_facts_of(const struct goc_runtime *rt, const struct goc_function *function, cf_addr pc,
                                          bool exact_pc, bool registers, struct cf_arena *arena,
                                          struct goc_frame_facts *out);
