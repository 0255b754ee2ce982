/*
 * The wait-for graph. A goroutine depends on what it waits on, and a resource on the goroutines that can release it.
 * Each resource has two nodes, since those who send on a channel or wait for an RWMutex's readers to leave are woken by
 * other goroutines than the rest of its waiters are.
 */
#pragma once

#include "analyzer/analysis/waits/deadlock/stuck_graph.h"
#include "analyzer/analysis/waits/owners/releases.h"
#include "analyzer/target/target.h"

struct goc_wait_graph {
    struct goc_target *target;
    const struct goc_waits *waits;
    struct goc_candidates partners; /* the goroutines that are going to use the other end of a channel */
    /* By goroutine, and set with the partners. Once woken, it comes back to the same channel: */
    bool *loops;          /* to receive, in a wait that only receives */
    bool *sends_again;    /* to send */
    bool *uses_both_ends; /* to do the opposite */
    struct goc_stuck_graph stuck;
    struct cf_arena arena;
};

static inline uint32_t goc_goroutine_node(const struct goc_wait_graph *graph, const struct goc_g *g)
{
    return (uint32_t)goc_g_index(graph->waits, g);
}

static inline uint32_t goc_resource_node(const struct goc_wait_graph *graph, const struct goc_resource *resource,
                                         enum goc_wait_op op)
{
    return (uint32_t)graph->waits->g_count + 2 * resource->index + (op == GOC_OP_SEND || op == GOC_OP_DRAIN);
}

/* The node of the waiters that the owner is going to wake. */
uint32_t goc_served_node(const struct goc_wait_graph *graph, const struct goc_wait_owner *owner);

/* Makes `stuck` anew from the waits and the partners, and finds its cycles. */
CF_MUST enum cf_status goc_build_wait_graph(struct goc_wait_graph *graph);
