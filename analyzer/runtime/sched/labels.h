/* A goroutine's pprof labels. */
#pragma once

#include "analyzer/runtime/sched/goroutine.h"

/* Never NULL. Goroutines that share a label set get the same pointer. */
const struct goc_labels *goc_labels_of(struct goc_runtime *rt, const struct goc_g *g);
