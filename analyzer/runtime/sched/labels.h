/* A goroutine's pprof labels. */
#pragma once

#include "analyzer/runtime/sched/goroutine.h"

/* Never NULL. Goroutines that share a label set get the same pointer. */
const struct goc_labels *goc_labels_of(struct goc_runtime *rt, const struct goc_g *g);

/* The same, from the address of a label set, which may be 0. */
const struct goc_labels *goc_labels_at(struct goc_runtime *rt, cf_addr addr);
