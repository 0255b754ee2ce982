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
};

struct goc_lock_fact {
    enum goc_release_op release; /* which tells a read lock from a write lock */
    struct goc_symbol object;
    unsigned state;
    cf_addr locked_at; /* a call that takes it; 0 if there is none */
    bool has_unlock;
};

enum {
    GOC_MAX_FUNCTION_LOCKS = 32
};

/* Fills in `locks`, and adds to the effects the locks that the function returns with or releases for its caller. */
CF_MUST enum cf_status goc_track_locks(struct cf_arena *arena, struct goc_function *function);

/* The locks that have been touched before an instruction; gives their number. */
size_t goc_lock_facts(const struct goc_function *function, uint32_t block, uint32_t insn,
                      struct goc_lock_fact facts[GOC_MAX_FUNCTION_LOCKS]);
