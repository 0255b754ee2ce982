/*
 * Under trace.Start a busy thread's earlier batches have left memory, and with them what its later events rely on. This
 * starts the generation anew at a moment from which every thread's events are there, with statuses that follow from
 * them.
 */
#pragma once

#include "analyzer/export/trace/replay.h"

/* What a thread held when the process stopped. It counts only if no event of the thread says otherwise. */
struct goc_thread_holdings {
    uint64_t g; /* GOC_NOTHING for none, as is the next */
    uint64_t p;
};

#define GOC_NOTHING UINT64_MAX

/* `holdings` is parallel to the timelines. Each `attempt`, from 0, starts a little later. `out` is yet to be run. */
CF_MUST enum cf_status goc_replay_restart(const struct goc_replay *whole, const struct goc_thread_holdings *holdings,
                                          unsigned attempt, struct goc_replay *out);
