/* pprof.Do takes its labels back in a deferred call, which a panic runs before it ends the process. */
#pragma once

#include "analyzer/runtime/sched/goroutine.h"

/* Those of the innermost pprof.Do on the stack, or else the goroutine's own. */
const struct goc_labels *goc_labels_before_panic(struct goc_runtime *rt, const struct goc_goroutine *goroutine);
