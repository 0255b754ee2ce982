/* Questions about types alone: where a field lies, and which types hold one number. */
#pragma once

#include "analyzer/types/type.h"

enum {
    GOC_MAX_EMBEDDING = 6
};

/* What x.name stands for: the embedded fields that it is promoted through, then the field itself. */
struct goc_selector {
    const struct goc_field *steps[GOC_MAX_EMBEDDING + 1];
    size_t count;
};

/* By Go's rule: the shallowest field of that name. `type` and embedded fields may be pointers to structs. */
bool goc_find_selector(const struct goc_type *type, const char *name, struct goc_selector *out);

/* The first of `paths`, such as "runq.size|runqsize", that lies within the struct itself, behind no pointer. */
CF_MUST enum cf_status goc_find_field(const struct goc_type *type, const char *paths, struct goc_field *out);

/* Takes off structs that only wrap one number or pointer, such as atomic.Int32. An atomic.Pointer[T] gives a *T. */
struct goc_field goc_unwrap_field(struct goc_field field);

/* The size of a number, boolean or pointer; 0 for other types. */
size_t goc_scalar_width(const struct goc_type *type);

static inline bool goc_is_signed(enum goc_kind kind)
{
    return kind >= GOC_KIND_INT && kind <= GOC_KIND_INT64;
}

/* Complex numbers count too. */
static inline bool goc_is_float(enum goc_kind kind)
{
    return kind >= GOC_KIND_FLOAT32 && kind <= GOC_KIND_COMPLEX128;
}
