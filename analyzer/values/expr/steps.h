/* The steps from one value to another: x.f, *x, x[i], x[i:j], x.(T), T(x), len and cap. Each replaces `value`. */
#pragma once

#include "analyzer/values/expr/evaluator.h"

CF_MUST enum cf_status goc_select_field(const struct goc_evaluator *e, const char *name, struct goc_value *value);
CF_MUST enum cf_status goc_dereference(const struct goc_evaluator *e, struct goc_value *value);
/* With no `key`, the first element. */
CF_MUST enum cf_status goc_index_value(const struct goc_evaluator *e, const struct goc_scalar *key,
                                       struct goc_value *value);
CF_MUST enum cf_status goc_first_key(const struct goc_evaluator *e, struct goc_value *value);
/* s[:cap(s)][len(s)]. */
CF_MUST enum cf_status goc_first_spare_element(const struct goc_evaluator *e, struct goc_value *value);
/* Either bound may be NULL. */
CF_MUST enum cf_status goc_slice_value(const struct goc_evaluator *e, const struct goc_scalar *low,
                                       const struct goc_scalar *high, struct goc_value *value);
CF_MUST enum cf_status goc_assert_type(const struct goc_evaluator *e, const struct goc_expr *expr,
                                       struct goc_value *value);
CF_MUST enum cf_status goc_convert(const struct goc_evaluator *e, const struct goc_expr *expr, struct goc_value *value);

/* len(value) or cap(value). */
CF_MUST enum cf_status goc_measure(const struct goc_evaluator *e, const struct goc_expr *expr, struct goc_value value,
                                   uint64_t *out);

/* len(value); CF_INVALID for a type that has none. */
CF_MUST enum cf_status goc_value_length(struct goc_value value, uint64_t *out);
