/* Goroutines (g) and the threads that run them (m). */
#pragma once

#include "analyzer/runtime/sched/machines.h"
#include "analyzer/snapshot/goroutine.h"

/* The fields that most analyses need. Read others with goc_struct_at(rt, "runtime.g", g->addr). */
struct goc_g {
    cf_addr addr;
    uint64_t id;
    uint64_t parent_id;      /* 0 if unknown, as before Go 1.21 */
    const char *wait_reason; /* as the traceback spells it; one pointer per reason; NULL unless it waits */
    struct goc_range stack;
    cf_addr pc; /* where it resumes, or where it entered its system call */
    cf_addr sp;
    cf_addr lr;
    cf_addr go_pc; /* the return address of its go statement */
    cf_addr start_pc;
    cf_addr waiting; /* its first sudog */
    cf_addr labels;
    int64_t wait_since; /* on the runtime's clock; set only by a collection, else 0 */
    const struct goc_m *m;
    enum goc_status status;
    bool system; /* the runtime's own, by the traceback's rule */
    bool locked_to_thread;
    bool in_syscall; /* pc and sp are those of a system or cgo call */
};

struct goc_goroutines {
    CF_VEC(struct goc_g) gs;            /* by id; without dead and unreadable ones */
    CF_VEC(struct goc_m) ms;            /* by id */
    size_t by_status[GOC_STATUS_COUNT]; /* the dead too, and the unreadable as unknown */
    int64_t latest_wait;                /* the highest `wait_since` */
    bool incomplete;                    /* some goroutines are missing from `gs` */
};

/* Read on first use. Never NULL: what cannot be read is noted as damage and left out. */
const struct goc_goroutines *goc_goroutines(struct goc_runtime *rt);

/* Read with the goroutines. Never NULL. */
const struct goc_machines *goc_machines(struct goc_runtime *rt);

/* These give NULL if there is none. */
const struct goc_g *goc_g_by_id(struct goc_runtime *rt, uint64_t id);
const struct goc_g *goc_g_at(struct goc_runtime *rt, cf_addr addr);
const struct goc_m *goc_m_of_thread(struct goc_runtime *rt, const struct cf_thread *thread);
const struct goc_m *goc_m_at(struct goc_runtime *rt, cf_addr addr);
