/* Code shows who is going to use a channel, but not that nobody else will. This checks that against memory. */
#pragma once

#include "analyzer/analysis/waits/deadlock/wait_graph.h"

/*
 * Unblocks the waiters of each channel that something outside the deadlocks may still use, and numbers the cycles anew.
 * A channel that cannot be checked is unblocked too, with a cutoff, so that no false deadlock is reported.
 */
CF_MUST enum cf_status goc_confirm_channel_waits(struct goc_wait_graph *graph);
