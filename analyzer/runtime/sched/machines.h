/* The Ms, before they are linked to their goroutines. Analyses get them from goroutine.h. */
#pragma once

#include "analyzer/runtime/sched/goroutine.h"

struct goc_machines {
    CF_VEC(struct goc_m) all; /* by id */
    struct cf_map by_addr;
    struct cf_map by_thread;
    bool incomplete;
};

/* Never NULL. */
const struct goc_machines *goc_machines(struct goc_runtime *rt);
