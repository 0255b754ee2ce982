/* The start of a marking that tells what can still wake a goroutine. */
#pragma once

#include "analyzer/analysis/heap/reach.h"
#include "analyzer/analysis/waits/model/model.h"

typedef CF_VEC(cf_addr) goc_addr_list;

/*
 * The runtime's own lists of semaphores and of stopped timers are no roots here, as they are for the collector: they
 * lead to everything that is waited on, yet wake nobody. Nor are the `dead_globals` roots.
 */
CF_MUST enum cf_status goc_open_waiter_reach(struct goc_target *target, const struct goc_waits *waits,
                                             const goc_addr_list *dead_globals, struct goc_reach **out);
