/* The start of a marking that tells what can still wake a goroutine. */
#pragma once

#include "analyzer/analysis/heap/reach.h"
#include "analyzer/analysis/waits/waits.h"

typedef CF_VEC(cf_addr) goc_addr_list;

/* Unlike for the collector, the runtime's own lists of semaphores and of stopped timers keep nothing alive in it. Nor
 * do the `dead_globals`. */
CF_MUST enum cf_status goc_open_waiter_reach(struct goc_target *target, const struct goc_waits *waits,
                                             const goc_addr_list *dead_globals, struct goc_reach **out);
