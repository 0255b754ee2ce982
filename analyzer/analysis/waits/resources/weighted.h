/* golang.org/x/sync/semaphore gives each waiter a channel of its own. This shows them as waiting on the semaphore. */
#pragma once

#include "analyzer/analysis/waits/resources/queues.h"

/* The queues must be filled. */
CF_MUST enum cf_status goc_collect_weighted(struct goc_queues *queues, const struct goc_goroutine_list *goroutines);
