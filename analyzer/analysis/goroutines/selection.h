/* The goroutines that a user asked for. */
#pragma once

#include "analyzer/extract/stacks.h"

/* What is NULL or negative selects all. */
struct goc_goroutine_filter {
    int64_t id;
    const char *status; /* a status or a wait reason */
    const char *match;  /* an extended regular expression, for any function or file of the stack or its go statement */
};

struct goc_selection {
    CF_VEC(const struct goc_group *) groups; /* in the order of goc_stacks */
    CF_VEC(const struct goc_g *) gs;         /* by id */
};

/* CF_USAGE for a bad expression; CF_NOT_FOUND for an id that no goroutine has. */
CF_MUST enum cf_status goc_select_goroutines(struct goc_runtime *rt, struct goc_goroutine_filter filter,
                                             struct cf_error *error, struct goc_selection *out);
