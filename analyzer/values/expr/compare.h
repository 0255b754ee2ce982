/* Go's == and <. Unlike in Go, numbers of different types compare by their value. */
#pragma once

#include "analyzer/values/expr/tree.h"

/* CF_INVALID if such values cannot be compared. */
CF_MUST enum cf_status goc_equal(const struct goc_scalar *a, const struct goc_scalar *b, bool *out);

enum {
    GOC_UNORDERED = 2 /* one is not a number */
};

/* -1, 0 or 1 for two numbers, booleans or strings; CF_INVALID for others. */
CF_MUST enum cf_status goc_order(const struct goc_scalar *a, const struct goc_scalar *b, int *out);
