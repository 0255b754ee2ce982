/* Where spans wait to be allocated from: each P's mcache, and the mcentral lists behind them. */
#pragma once

#include "analyzer/runtime/heap/spans.h"

struct goc_mcache {
    cf_addr addr;
    size_t p;
    cf_addr tiny; /* the 16-byte block that small objects are being packed into; 0 if there is none */
    uint64_t tiny_offset;
    uint64_t tiny_allocs; /* not yet added to the statistics */
    CF_VEC(struct goc_span) spans;
};

struct goc_mcaches {
    CF_VEC(struct goc_mcache) all; /* by P */
    bool incomplete;
};

/* Read on first use. What cannot be read is noted as damage and left out. NULL if the work was stopped. */
const struct goc_mcaches *goc_mcaches(struct goc_runtime *rt);

enum goc_central_list {
    GOC_PARTIAL_SWEPT,
    GOC_PARTIAL_UNSWEPT,
    GOC_FULL_SWEPT,
    GOC_FULL_UNSWEPT,
    GOC_CENTRAL_LIST_COUNT
};

struct goc_mcentral {
    uint64_t spans[GOC_CENTRAL_LIST_COUNT];
};

/* Fills an entry per span class. */
CF_MUST enum cf_status goc_read_mcentrals(struct goc_runtime *rt, struct goc_mcentral out[GOC_SPAN_CLASSES]);
