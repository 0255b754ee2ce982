/* Finds the goroutines that wait for each other, and those stuck behind them. */
#pragma once

#include "analyzer/analysis/waits/model/model.h"
#include "analyzer/target/target.h"

/* Needs the owners. Adds the deadlocks, and the partners of the channels in them as those channels' owners. */
CF_MUST enum cf_status goc_find_deadlocks(struct goc_target *target, struct goc_waits *waits);
