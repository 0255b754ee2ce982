/* How the code of its waiters reaches a lock. Other code that reaches a lock in the same way may mean the same one. */
#pragma once

#include "analyzer/analysis/waits/owners/frames.h"

struct goc_lock_use {
    const struct goc_function *function;
    struct goc_symbol object;
    cf_addr taken_at;
};

struct goc_lock_uses {
    CF_VEC(struct goc_lock_use) all; /* in the frames' arena */
};

/* Those of the first few waiters: the Lock itself, and the calls of helpers that lead to it. */
CF_MUST enum cf_status goc_find_lock_uses(struct goc_frames *frames, const struct goc_resource *lock,
                                          struct goc_lock_uses *out);
