/* Tells a lock that stays held from one that is merely busy. */
#pragma once

#include "analyzer/analysis/waits/model/model.h"

/* The nanoseconds for which nobody has got the lock, at least; 0 if nothing tells. */
int64_t goc_lock_stalled_for(struct goc_runtime *rt, const struct goc_resource *lock);

/* How many of the program's goroutines run or are about to, without one that is ending the process. */
size_t goc_count_active(struct goc_runtime *rt, const struct goc_waits *waits);
