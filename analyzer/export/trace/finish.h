/* Does for a generation what the runtime would have done at its end. */
#pragma once

#include "analyzer/export/trace/unfinished.h"

/* Appends the events that were played, the batches that hold no events, and the stacks, strings and clock they lack. */
CF_MUST enum cf_status goc_finish_generation(struct goc_runtime *rt, const struct goc_unfinished *unfinished,
                                             struct goc_trace *trace);
