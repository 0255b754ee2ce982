/* Searches the program's code for the functions that can have left a lock held. */
#pragma once

#include "analyzer/analysis/waits/owners/uses.h"

/* From the weakest lead to the strongest. */
enum goc_miss {
    GOC_MISS_NONE,
    GOC_MISS_ON_PANIC,     /* its Unlock is not deferred */
    GOC_MISS_LEFT_TO_PEER, /* it always returns with the lock held, and another function only releases it */
    GOC_MISS_ALWAYS,
    GOC_MISS_ON_SOME_PATH,
};

struct goc_missed_unlock {
    struct goc_call lock;
    struct goc_call exit; /* a return that leaves it held; no location for GOC_MISS_ON_PANIC */
};

/* Those that fit the lock best, and miss its Unlock in the same way. */
struct goc_missed_unlocks {
    CF_VEC(struct goc_missed_unlock) all;
    enum goc_miss how;
    bool by_offset;  /* nothing but its offset in a struct suggests that they use this lock */
    bool incomplete; /* a limit kept some code from being read */
};

/*
 * Reads package main and the packages in which the lock is waited for. `member` is as in goc_name, or NULL. The result
 * is in the query's arena.
 */
CF_MUST enum cf_status goc_find_missed_unlocks(struct goc_frames *frames, const struct goc_resource *lock,
                                               const char *member, struct goc_missed_unlocks *out);
