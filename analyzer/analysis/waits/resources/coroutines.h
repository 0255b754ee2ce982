/*
 * iter.Pull runs its iterator on a goroutine of its own, and either that or the caller of `next` is always parked. The
 * caller's wait has the iterator for its owner. An iterator that has yielded waits for whoever has `next` or `stop`.
 */
#pragma once

#include "analyzer/analysis/waits/resources/queues.h"

/* The queues must be filled. */
CF_MUST enum cf_status goc_collect_coroutines(struct goc_queues *queues, const struct goc_goroutine_list *goroutines);
