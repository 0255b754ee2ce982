/* The runtime's threads (m). Analyses get them from goroutine.h, which links each to its goroutine. */
#pragma once

#include "analyzer/runtime/access/runtime.h"

struct goc_m {
    cf_addr addr;
    int64_t id;
    uint64_t thread_id;
    const struct cf_thread *thread; /* NULL if the core has none with that id */
    const struct goc_g *g;          /* curg; NULL if it runs none */
    cf_addr curg;
    cf_addr g0;
    cf_addr gsignal;
    cf_addr locked_g;
    cf_addr caught_signal; /* the g that a fatal signal interrupted */
    cf_addr g0_sp;
    cf_addr p;
    struct goc_range g0_stack;
    struct goc_range signal_stack;
    cf_addr vdso_pc;
    cf_addr vdso_sp;
    int dying;
    int throwing;
    bool spinning;
    bool blocked;
    bool in_cgo;
};

struct goc_machines {
    CF_VEC(struct goc_m) all; /* by id */
    struct cf_map by_addr;
    struct cf_map by_thread;
    bool incomplete;
};

/* Into the query's arena; `out` is zeroed. What cannot be read is noted as damage. It leaves each `g` NULL. */
CF_MUST enum cf_status goc_read_machines(struct goc_runtime *rt, struct goc_machines *out);
