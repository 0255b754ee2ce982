/* Works out the value of an expression. */
#pragma once

#include "analyzer/runtime/access/value.h"
#include "analyzer/values/expr/expression.h"

struct goc_evaluator {
    struct goc_runtime *rt;
    struct cf_arena *arena;
    struct cf_error *error;
    /* Finds the variable that a dotted name starts with, and says how much of the name that took. */
    enum cf_status (*resolve)(void *context, const char *name, struct goc_value *out, size_t *used);
    void *context;
};

/* The result may be unavailable. That is an error only where the expression has to read it, as in p.x or a[i]. */
CF_MUST enum cf_status goc_evaluate(const struct goc_evaluator *evaluator, const struct goc_expr *expr,
                                    struct goc_value *out);

/* len(value); CF_INVALID for a type that has none. */
CF_MUST enum cf_status goc_value_length(struct goc_value value, uint64_t *out);
