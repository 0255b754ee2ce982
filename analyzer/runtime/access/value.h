/* Typed values of the target: in its memory, or put together from registers and stack slots. */
#pragma once

#include "analyzer/runtime/access/place.h"

struct goc_value {
    const struct goc_type *type;
    cf_addr addr;         /* unless `bytes` is set */
    const uint8_t *bytes; /* of a value that is not in one place */
    const uint8_t *known; /* with `bytes`: 0 for each byte that is gone; NULL if all are there */
};

static inline struct goc_value goc_value_at(const struct goc_type *type, cf_addr addr)
{
    return (struct goc_value){ .type = type, .addr = addr };
}

/* A field or an element, `offset` bytes into the value. */
struct goc_value goc_value_part(struct goc_value value, const struct goc_type *type, uint64_t offset);

/* These give CF_NOT_FOUND for bytes that are gone. */
CF_MUST enum cf_status goc_value_uint(const struct goc_runtime *rt, struct goc_value value, uint64_t offset,
                                      size_t width, uint64_t *out);
/* The value's word number `index`: a pointer, a map, or a part of a slice or string. */
CF_MUST enum cf_status goc_value_word(const struct goc_runtime *rt, struct goc_value value, size_t index,
                                      uint64_t *out);

/* A struct's own field; NULL if it has none of that name. */
const struct goc_field *goc_type_field(const struct goc_type *type, const char *name);

/* Its value. If there is no such field, that is of unknown type, and every read of it fails. */
struct goc_value goc_value_field(struct goc_value value, const char *name);

/* What a typed pointer points to; CF_UNMAPPED if it is nil. */
CF_MUST enum cf_status goc_value_deref(const struct goc_runtime *rt, struct goc_value pointer, struct goc_value *out);

static inline bool goc_is_signed(enum goc_kind kind)
{
    return kind >= GOC_KIND_INT && kind <= GOC_KIND_INT64;
}

static inline bool goc_is_float(enum goc_kind kind)
{
    return kind >= GOC_KIND_FLOAT32 && kind <= GOC_KIND_COMPLEX128;
}

/* What an interface holds. */
struct goc_dynamic {
    cf_addr descriptor;          /* 0 in a nil interface */
    const struct goc_type *type; /* NULL in a nil interface */
    bool direct;                 /* the interface's second word is the value itself, and does not point to it */
};

/* From the first word of an interface, which is an itab if it `has_methods`. Cached. */
CF_MUST enum cf_status goc_dynamic_type(struct goc_runtime *rt, bool has_methods, cf_addr first_word,
                                        struct goc_dynamic *out);

/* The value inside an interface; its type is NULL if the interface is nil. */
CF_MUST enum cf_status goc_interface_value(struct goc_runtime *rt, struct goc_value interface, struct goc_value *out);

/* The same for an interface{} at `addr`. */
CF_MUST enum cf_status goc_eface_value(struct goc_runtime *rt, cf_addr addr, struct goc_value *out);

/* The elements of an array, slice or string. */
struct goc_elements {
    struct goc_value first;
    uint64_t count;
    bool nil;
};

CF_MUST enum cf_status goc_value_elements(struct goc_runtime *rt, struct goc_value value, struct goc_elements *out);

static inline struct goc_value goc_element(const struct goc_elements *elements, uint64_t index)
{
    return goc_value_part(elements->first, elements->first.type, index * elements->first.type->size);
}

/* Borrows the first `size` bytes of a value, or of the elements that start with it. */
CF_MUST enum cf_status goc_value_bytes(const struct goc_runtime *rt, struct goc_value value, uint64_t size,
                                       struct cf_bytes *out);
