/* A goroutine's pprof labels. */
#pragma once

#include "analyzer/runtime/sched/goroutine.h"

struct goc_label {
    const char *key;
    const char *value;
};

struct goc_labels {
    CF_VEC(struct goc_label) all; /* by key */
};

/* Never NULL. Goroutines that share a label set get the same pointer. */
const struct goc_labels *goc_labels_of(struct goc_runtime *rt, const struct goc_g *g);
