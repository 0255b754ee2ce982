/* What memory holds of a generation that no flight recorder has finished. */
#pragma once

#include "analyzer/export/trace/replay.h"
#include "analyzer/export/trace/trace.h"
#include "analyzer/runtime/access/runtime.h"

struct goc_trace_string {
    uint64_t id;
    struct cf_bytes text;
};

struct goc_unfinished {
    uint64_t generation;
    bool current; /* the runtime was still writing it */
    struct goc_batches batches;
    struct goc_replay replay;
    CF_VEC(const struct goc_trace_string *) strings;
    struct cf_map strings_by_id;
};

/* From its batches and the runtime's table, into the arena of its replay. */
CF_MUST enum cf_status goc_gather_strings(struct goc_runtime *rt, struct goc_unfinished *unfinished);

/*
 * A region must end under the name that it began with. So this gives `previous` the names that it has lost and `next`
 * repeats. CF_INVALID if a region that spans the two differs in them, as when events were lost.
 */
CF_MUST enum cf_status goc_share_strings(struct goc_unfinished *previous, const struct goc_unfinished *next);
