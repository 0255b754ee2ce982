/*
 * What a goroutine waits on is a few pointers away, and each of them misses the cache. Following them for a batch of
 * goroutines, one step at a time, lets those misses overlap.
 */
#pragma once

#include "analyzer/analysis/waits/resources/wait_class.h"

enum {
    GOC_WAIT_BATCH = 64
};

/* `groups` is parallel to `gs`, and `count` is at most a batch. */
void goc_prefetch_waits(struct goc_parking *parking, const struct goc_g *gs, struct goc_group_wait *const *groups,
                        size_t count);
