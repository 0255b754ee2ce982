/* The scheduler's state. */
#pragma once

#include "analyzer/runtime/sched/goroutine.h"

/* A number that may be unknown. */
struct goc_figure {
    int64_t value;
    bool known;
};

struct goc_run_queue {
    CF_VEC(const struct goc_g *) gs; /* in the order in which they would run */
    bool incomplete;
};

struct goc_p {
    cf_addr addr;
    int64_t id;
    const char *status; /* "idle", "running", "syscall", "gcstop" or "dead"; NULL if unknown */
    uint64_t sched_tick;
    uint64_t syscall_tick;
    const struct goc_m *m; /* NULL if it has none */
    struct goc_run_queue queue;
};

struct goc_sched {
    struct goc_figure gomaxprocs;
    struct goc_figure idle_ps;
    struct goc_figure idle_ms;
    struct goc_figure idle_locked_ms;
    struct goc_figure spinning_ms;
    struct goc_figure created_ms;
    struct goc_figure freed_ms;
    const char *gc_phase;             /* "off", "mark" or "mark termination"; NULL if unknown */
    struct goc_figure stopping_world; /* for a collection or the like; not that the dying runtime has frozen it */
    const struct goc_g *stopper;      /* the goroutine that waits for the world to stop; else NULL */
    size_t m_count;
    CF_VEC(struct goc_p) ps;
    struct goc_run_queue global_queue;
    size_t by_status[GOC_STATUS_COUNT];
};

/* Read on first use. NULL only when out of memory, or if the question was stopped. */
const struct goc_sched *goc_sched(struct goc_runtime *rt);

/* NULL if the M holds none. */
const struct goc_p *goc_p_of(const struct goc_sched *sched, const struct goc_m *m);
