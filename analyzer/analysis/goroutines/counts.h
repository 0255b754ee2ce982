/* Goroutines counted by one of their locations. */
#pragma once

#include "analyzer/snapshot/goroutine.h"

enum goc_grouping {
    GOC_BY_USER,
    GOC_BY_CURRENT,
    GOC_BY_START,
    GOC_BY_GO
};

struct goc_count_row {
    struct goc_call call; /* its location is NULL for the goroutines that have none */
    const char *state;    /* the wait reason, or else the status */
    size_t count;
    uint64_t first_id;
    bool system;
};

struct goc_counts {
    CF_VEC(struct goc_count_row) rows; /* the program's before the runtime's, then the largest first */
};

CF_MUST enum cf_status goc_count_goroutines(struct cf_arena *arena, const struct goc_goroutine_list *list,
                                            enum goc_grouping grouping, struct goc_counts *out);
