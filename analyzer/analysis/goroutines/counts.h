/* Goroutines counted by one of their locations. */
#pragma once

#include "analyzer/extract/stacks.h"

enum goc_grouping {
    GOC_BY_USER,
    GOC_BY_CURRENT,
    GOC_BY_START,
    GOC_BY_GO
};

struct goc_census_row {
    struct goc_call call; /* its location is NULL for the goroutines that have none */
    const char *state;    /* the wait reason, or else the status */
    size_t count;
    uint64_t first_id;
    bool system;
};

struct goc_census {
    CF_VEC(struct goc_census_row) rows; /* the program's before the runtime's, then the largest first */
};

CF_MUST enum cf_status goc_take_census(struct goc_runtime *rt, enum goc_grouping grouping, struct goc_census *out);
