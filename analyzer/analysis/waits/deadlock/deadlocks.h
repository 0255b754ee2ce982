/*
 * The search for deadlocks, shared by its files. Its graph has a node per goroutine, and two per resource: one for
 * each way to wait on it that others end differently.
 */
#pragma once

#include "analyzer/analysis/waits/deadlock/stuck_graph.h"
#include "analyzer/analysis/waits/marking.h"
#include "analyzer/analysis/waits/owners/duties.h"

struct goc_deadlock_search {
    struct goc_target *target;
    struct goc_waits *waits;
    uint32_t goroutine_count;
    struct goc_claims partners; /* of the waiters on channels */
    struct goc_stuck_graph graph;
    struct cf_arena arena;
};

static inline uint32_t goc_gate_of(const struct goc_deadlock_search *search, const struct goc_resource *resource,
                                   enum goc_wait_op op)
{
    return search->goroutine_count + 2 * resource->index + (op == GOC_OP_SEND || op == GOC_OP_DRAIN);
}

/*
 * Code shows who is going to use a channel, but not that nobody else will. This releases the waiters on every channel
 * that something outside the deadlocks may still serve, and numbers the cycles anew.
 */
CF_MUST enum cf_status goc_vet_channels(struct goc_deadlock_search *search);

/* Appends the global variables that hold a channel with stuck receivers, and that no code which can still run uses. */
CF_MUST enum cf_status goc_find_dead_globals(struct goc_deadlock_search *search, goc_addr_list *out);
