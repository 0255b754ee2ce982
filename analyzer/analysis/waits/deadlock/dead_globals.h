/* A global keeps its channel reachable, yet nothing more can happen there if only stuck code mentions the global. */
#pragma once

#include "analyzer/analysis/waits/deadlock/wait_graph.h"
#include "analyzer/analysis/waits/leaks/marking.h"

/*
 * Appends the global variables that hold a channel with stuck receivers, and that no code which can still run uses. If
 * that cannot be told, it notes a cutoff and appends none.
 */
CF_MUST enum cf_status goc_find_dead_globals(struct goc_wait_graph *graph, goc_addr_list *out);
