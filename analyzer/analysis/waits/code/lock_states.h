/* Which locks a function has taken or released, on all paths to each of its instructions. */
#pragma once

#include "analyzer/analysis/waits/code/function.h"

/* A lock's state is a set of these, since several paths may lead to one instruction. */
enum goc_lock_state {
    GOC_LOCK_UNTOUCHED = 1,
    GOC_LOCK_HELD = 2,
    GOC_LOCK_BALANCED = 4,    /* taken, then released */
    GOC_LOCK_RELEASED = 8,    /* released without being taken here, so it was the caller's */
    GOC_LOCK_RETAKEN = 16,    /* the caller's, released and taken again */
    GOC_LOCK_IN_DOUBT = 32,   /* held, unless a call that could not be followed has released it */
    GOC_LOCK_HANDED_OFF = 64, /* held, but a goroutine that was started or sent to since may be meant to release it */
    GOC_LOCK_TRIED = 128,     /* held if a TryLock succeeded, or a callee returned with it as it sometimes does */
    GOC_LOCK_MOVED = 256,     /* held, but the pointer that led to it has been overwritten */
    GOC_LOCK_WAITED =
        512, /* held, and it has since received from a channel, while others may have changed that pointer */
};

/* On which paths from an instruction the function unlocks a lock before it takes it, or returns. */
enum goc_paths {
    GOC_ON_NO_PATH,
    GOC_ON_SOME_PATHS,
    GOC_ON_ALL_PATHS
};

struct goc_lock_fact {
    enum goc_release_op release; /* which tells a read lock from a write lock */
    struct goc_symbol object;
    unsigned state;
    enum goc_paths unlocked;
    cf_addr locked_at;   /* a call that takes it; 0 if there is none */
    cf_addr taken_at;    /* the same, or the Lock call in that helper */
    cf_addr unlocked_at; /* one of those ahead; or, at the function's returns, one of those that leave it held */
    bool has_lock;
    bool has_unlock;
    bool has_defer; /* of its Unlock */
    bool in_call;   /* the instruction is a call that takes or releases it */
    bool in_lock;   /* that is the call of Lock itself */
};

enum {
    GOC_MAX_FUNCTION_LOCKS = 64
};

/* Fills in `locks`. */
CF_MUST enum cf_status goc_track_locks(struct cf_arena *arena, struct goc_function *function);

/* Each of the function's locks as it is once the function has returned and its deferred calls have run. */
CF_MUST enum cf_status goc_locks_at_return(struct cf_arena *scratch, const struct goc_function *function,
                                           struct goc_lock_fact facts[GOC_MAX_FUNCTION_LOCKS], size_t *count);

/* Adds to the effects, in `arena`, the locks that the function returns with or releases for its caller. */
CF_MUST enum cf_status goc_add_lock_effects(struct cf_arena *scratch, struct cf_arena *arena,
                                            struct goc_function *function);

/* Each of its locks before an instruction, which has `begun` if it is a call in progress. */
CF_MUST enum cf_status goc_locks_at(struct cf_arena *scratch, const struct goc_function *function, uint32_t block,
                                    uint32_t insn, bool begun, struct goc_lock_fact facts[GOC_MAX_FUNCTION_LOCKS],
                                    size_t *count);
