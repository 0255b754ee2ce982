/* Finds a channel's partners: the goroutines whose code is going to use its other end. Both calls fill `partners`. */
#pragma once

#include "analyzer/analysis/waits/deadlock/wait_graph.h"

/* The quick search, among the goroutines that are blocked themselves. */
CF_MUST enum cf_status goc_find_blocked_partners(struct goc_wait_graph *graph);

/* The full search: all goroutines, the standard library's frames, and the functions that they call. */
CF_MUST enum cf_status goc_find_all_partners(struct goc_wait_graph *graph);
