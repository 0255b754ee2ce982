/* The goroutines that a user asked for. */
#pragma once

#include "analyzer/snapshot/goroutine.h"

/* What is NULL or empty selects all. */
struct goc_goroutine_filter {
    const int64_t *ids;
    size_t id_count;
    const char *status; /* a status or a wait reason */
    const char *match;  /* a regular expression, for any function or file of the stack or its go statement */
    bool only_groups;   /* the selection's `goroutines` may stay empty */
};

struct goc_selection {
    CF_VEC(const struct goc_stack_group *) groups;   /* in the order of the list */
    CF_VEC(const struct goc_goroutine *) goroutines; /* by id */
    size_t count;                                    /* of goroutines */
};

/* CF_USAGE for a bad expression or an unknown status; CF_NOT_FOUND for an id that no goroutine has. */
CF_MUST enum cf_status goc_select_goroutines(struct cf_arena *arena, const struct goc_goroutine_list *list,
                                             struct goc_goroutine_filter filter, struct cf_error *error,
                                             struct goc_selection *out);
