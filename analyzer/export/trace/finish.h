/* Does for a generation what the runtime would have done at its end. */
#pragma once

#include "analyzer/export/trace/replay.h"
#include "analyzer/export/trace/trace.h"

/*
 * Appends the generation to the trace: the events that were played, the batches among `found` that hold no events, and
 * the stacks, strings and clock that those lack.
 */
CF_MUST enum cf_status goc_finish_generation(struct goc_runtime *rt, uint64_t generation,
                                             const struct goc_replay *replay, const struct goc_batches *found,
                                             struct goc_trace *trace);
