/* The locks that keep goroutines waiting without a deadlock: nobody will release them, or their owner takes long. */
#pragma once

#include "analyzer/analysis/waits/owners/missed.h"
#include "analyzer/analysis/waits/resources/details.h"

/* One lock, or several with the same explanation. */
struct goc_held_lock {
    const struct goc_resource *lock; /* the first */
    size_t count;
    const struct goc_wait_owner *owner; /* NULL if no live frame is known to hold it */
    bool not_released;                  /* else its owner is slow */
    bool doubtful;
    int64_t stalled_for; /* in nanoseconds, at least; 0 unless that is long */
    struct goc_missed_unlocks missed;
    goc_g_list owners;
    goc_g_list waiters;
    goc_g_list behind; /* wait for something that one of those holds or owes */
};

struct goc_held_locks {
    CF_VEC(struct goc_held_lock) all; /* those with the most waiters first */
};

/* A lock that is held by nobody known, and that this cannot explain, is noted as a cutoff of "lock_owner". */
const struct goc_held_locks *goc_held_locks(struct goc_runtime *rt, const struct goc_waits *waits,
                                            const struct goc_resource_details *details);
