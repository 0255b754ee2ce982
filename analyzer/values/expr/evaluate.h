/* Works out the value of an expression that bind.h has compiled. */
#pragma once

#include "analyzer/values/expr/evaluator.h"

/* The result may be unavailable. That is an error only where the expression has to read it, as in p.x or a[i]. */
CF_MUST enum cf_status goc_evaluate(const struct goc_evaluator *e, const struct goc_expr *expr, struct goc_value *out);

/* The same, and reads it. */
CF_MUST enum cf_status goc_evaluate_scalar(const struct goc_evaluator *e, const struct goc_expr *expr,
                                           struct goc_scalar *out);

/* The same, for a condition. */
CF_MUST enum cf_status goc_evaluate_bool(const struct goc_evaluator *e, const struct goc_expr *expr, bool *out);
