/* Binary operators, and the functions on strings. */
#pragma once

#include "analyzer/values/expr/evaluator.h"

/* Replaces `a` by the result of `expr`, which is neither && nor ||. */
CF_MUST enum cf_status goc_operate(const struct goc_evaluator *e, const struct goc_expr *expr, struct goc_scalar *a,
                                   struct goc_scalar *b);
