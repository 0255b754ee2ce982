/* Finds what each parked goroutine waits on. */
#pragma once

#include "analyzer/analysis/waits/model/model.h"

/* Fills a zeroed `waits` with the resources and their queues of waiters. */
CF_MUST enum cf_status goc_collect_resources(struct goc_runtime *rt, struct goc_waits *waits);
