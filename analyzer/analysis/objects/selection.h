/* Filters, groups and sorts the objects of a type. */
#pragma once

#include "analyzer/analysis/objects/instances.h"
#include "analyzer/values/expr/evaluator.h"

struct goc_listed_object {
    cf_addr addr;
    uint64_t size;
    uint64_t retained; /* 0 unless it was asked for */
    bool live;
    bool guessed;
};

struct goc_object_group {
    struct goc_listed_object first; /* its value is the group's */
    uint64_t count;
    uint64_t bytes;
    uint64_t retained;
};

/* Expressions that are NULL are absent. */
struct goc_object_filter {
    const struct goc_expr *where;
    const struct goc_expr *group_by;
    bool garbage;
    const uint64_t *retained; /* by object id; with it, the largest come first */
    uint64_t most;            /* objects to list; all are counted */
};

struct goc_object_selection {
    uint64_t examined;
    uint64_t count; /* of those that were selected, as are the next three */
    uint64_t bytes;
    uint64_t dead;
    uint64_t guessed;
    uint64_t failures; /* left out, since an expression has no value for them */
    const char *first_failure;
    CF_VEC(struct goc_listed_object) objects; /* the dead first; empty if they are grouped */
    CF_VEC(struct goc_object_group) groups;   /* the largest first */
};

/* `e` has compiled the expressions. One that makes sense for none of the objects is an error. */
CF_MUST enum cf_status goc_select_objects(const struct goc_instances *instances, const struct goc_evaluator *e,
                                          const struct goc_object_filter *filter, struct goc_object_selection *out);
