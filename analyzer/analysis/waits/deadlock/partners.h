/* Finds a channel's partners: the goroutines whose code is going to use its other end. Both calls fill `partners`. */
#pragma once

#include "analyzer/analysis/waits/deadlock/wait_graph.h"

/* The quick search, among the goroutines that are blocked themselves. */
CF_MUST enum cf_status goc_find_blocked_partners(struct goc_wait_graph *graph);

/*
 * The full search, which includes the standard library's frames and the functions that frames call. It reads all
 * goroutines, or if `chosen` is not NULL, those with the stack of a chosen one.
 */
CF_MUST enum cf_status goc_find_all_partners(struct goc_wait_graph *graph, const bool *chosen);

/* Whether `waiter` waits for a lock at the very call with which `other` took it. */
bool goc_waits_at_same_lock_call(struct goc_runtime *rt, const struct goc_waiter *waiter, const struct goc_g *other);

/* Whether it is a worker that waits for its next job, and for which nobody waits. Needs a search that has read it. */
static inline bool goc_is_idle_worker(const struct goc_wait_graph *graph, const struct goc_g *g)
{
    return graph->loops[goc_g_index(graph->waits, g)] && goc_blocked_of(graph->waits, g)->owned == NULL && g->id != 1;
}
