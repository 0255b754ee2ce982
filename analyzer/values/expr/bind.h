/* Makes an expression ready to evaluate, any number of times: parses it, and looks up its names, types and patterns. */
#pragma once

#include "analyzer/values/expr/evaluator.h"

/* CF_USAGE if `source` is no expression. The tree is in the evaluator's arena. */
CF_MUST enum cf_status goc_compile(const struct goc_evaluator *e, const char *source, const struct goc_expr **out);

/* The same for expressions that are separated by commas. They are linked by `next`, and `label` is the text of each. */
CF_MUST enum cf_status goc_compile_list(const struct goc_evaluator *e, const char *source, const struct goc_expr **out);
