/* Does for a generation what the runtime would have done at its end. */
#pragma once

#include "analyzer/export/trace/replay.h"
#include "analyzer/export/trace/trace.h"
#include "analyzer/runtime/access/runtime.h"

/* What memory holds of a generation that no flight recorder has finished. */
struct goc_unfinished {
    uint64_t generation;
    bool current; /* the runtime was still writing it */
    struct goc_batches batches;
    struct goc_replay replay;
};

/* Appends the events that were played, the batches that hold no events, and the stacks, strings and clock they lack. */
CF_MUST enum cf_status goc_finish_generation(struct goc_runtime *rt, const struct goc_unfinished *unfinished,
                                             struct goc_trace *trace);
