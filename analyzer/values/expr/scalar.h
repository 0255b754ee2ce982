/* Between values of the target and the scalars that operators work on. */
#pragma once

#include "analyzer/values/expr/evaluator.h"
#include "analyzer/values/format/format.h"

/* An atomic.Int64 and its like give their number. Interfaces stay GOC_SCALAR_OTHER, since they can be nil. */
CF_MUST enum cf_status goc_read_scalar(struct goc_value value, struct goc_scalar *out);

/* Replaces an interface by what it holds. */
CF_MUST enum cf_status goc_open_scalar(struct goc_scalar *scalar);

/* The type that Go gives an untyped constant where nothing else decides; NULL for nil and a literal. */
const struct goc_type *goc_default_type(const struct goc_scalar *constant);

/* A value that has no address. A string becomes one for which goc_is_made_string holds. */
CF_MUST enum cf_status goc_scalar_value(const struct goc_evaluator *e, const struct goc_scalar *scalar,
                                        struct goc_value *out);

/* A Go string points into the target, so one that an expression made is an array of bytes named "string". */
bool goc_is_made_string(const struct goc_type *type);

/* goc_format_with_loss, for such a string too. `loss` may be NULL. */
const char *goc_format_result(struct cf_arena *arena, struct goc_value value, const struct goc_format_limits *limits,
                              enum cf_status *loss);

/* Makes a value that has no address, from `count` numbers of equal width that fill the type, which may be NULL. */
CF_MUST enum cf_status goc_make_value(const struct goc_evaluator *e, const struct goc_type *type,
                                      const uint64_t *numbers, size_t count, struct goc_value *out);

/* Its type's name, or "number", "string" and so on for a constant. */
const char *goc_scalar_type_name(const struct goc_scalar *scalar);

static inline bool goc_is_number(const struct goc_scalar *scalar)
{
    return scalar->kind == GOC_SCALAR_INTEGER || scalar->kind == GOC_SCALAR_FLOAT;
}

static inline bool goc_is_negative(const struct goc_scalar *integer)
{
    return !integer->is_unsigned && (int64_t)integer->bits < 0;
}

static inline double goc_real_of(const struct goc_scalar *number)
{
    if (number->kind == GOC_SCALAR_FLOAT)
        return number->real;
    return number->is_unsigned ? (double)number->bits : (double)(int64_t)number->bits;
}

static inline struct goc_scalar goc_bool_scalar(bool truth)
{
    return (struct goc_scalar){ GOC_SCALAR_BOOL, .bits = truth };
}
