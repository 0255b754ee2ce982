/* The execution trace of the last seconds, recovered from the flight recorder and the runtime's buffers. */
#pragma once

#include "analyzer/export/trace/trace.h"
#include "analyzer/runtime/access/runtime.h"

struct goc_trace_summary {
    bool flight_recorder; /* else trace.Start alone */
    uint64_t generations; /* that the recorder has finished and kept */
    uint64_t bytes;       /* of those */
};

/* False if no trace was being taken. It reads no events. */
bool goc_trace_summarize(struct goc_runtime *rt, struct goc_trace_summary *out);

/* What has to be left out goes to the warnings. End `trace->arena` after a failure too. */
CF_MUST enum cf_status goc_trace_recover(struct goc_runtime *rt, struct cf_error *error, struct goc_trace *trace);
