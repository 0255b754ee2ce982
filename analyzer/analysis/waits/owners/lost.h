/* Pairs the locks that have no owner with the goroutines that hold a lock whose address is lost. */
#pragma once

#include "analyzer/analysis/waits/owners/releases.h"

/* Adds a possible owner to `candidates` for each such goroutine that fits such a lock. */
CF_MUST enum cf_status goc_match_lost_locks(struct goc_frames *frames, const struct goc_waits *waits,
                                            struct goc_candidates *candidates);
