/* The tracer's state in the target's memory. */
#pragma once

#include "analyzer/export/trace/trace.h"
#include "analyzer/runtime/access/value.h"

/*
 * A pointer or count of the tracer. 0 if this Go release or this binary does not describe it; also 0 if it cannot be
 * read, but that is noted as damage, so that a list which ends early makes the result partial.
 */
uint64_t goc_tracer_word(struct goc_value value);

/* Whether any thread has a trace buffer, as one does throughout a trace. */
bool goc_trace_is_running(struct goc_runtime *rt);

/* Its status is not CF_OK if none is running. */
struct goc_value goc_flight_recorder(struct goc_runtime *rt);

/* The batches of one of the recorder's generations. They may be wrong in any way but their headers. */
CF_MUST enum cf_status goc_recorded_batches(struct goc_value generation, struct cf_arena *arena,
                                            struct goc_batches *out);

/* Adds those of `generation` in the runtime's own buffers: being filled, queued, or handed over but not yet reused. */
CF_MUST enum cf_status goc_buffered_batches(struct goc_runtime *rt, uint64_t generation, struct cf_arena *arena,
                                            struct goc_batches *out);

struct goc_table_item {
    uint64_t id;
    struct goc_slice data;
};

struct goc_table_items {
    CF_VEC(struct goc_table_item) all;
};

/* `table` is "stackTab" or "stringTab". What cannot be read is noted and left out. */
CF_MUST enum cf_status goc_trace_table(struct goc_runtime *rt, const char *table, uint64_t generation,
                                       struct cf_arena *arena, struct goc_table_items *out);
