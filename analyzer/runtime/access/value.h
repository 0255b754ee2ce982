/*
 * Typed values of the target: runtime structs, variables and the results of expressions. A failure travels along a
 * chain of steps and is reported by the read that ends it:
 *
 *     goc_read_uint(goc_field(goc_global(rt, "runtime.sched"), "runq.size|runqsize"), &size)
 *
 * Each step looks names up. For what is read once per goroutine or span, bind a layout instead (layout.h).
 */
#pragma once

#include "analyzer/runtime/access/runtime.h"

struct goc_value {
    struct goc_runtime *rt;
    const struct goc_type *type;
    cf_addr addr; /* unless `bytes` is set */
    enum cf_status status;
    const uint8_t *bytes; /* of a value that was put together from registers and stack slots */
    const uint8_t *known; /* with `bytes`: 0 for each byte that is gone; NULL if all are there */
};

struct goc_slice {
    cf_addr data;
    uint64_t len;
    uint64_t cap;
};

struct goc_value goc_global(struct goc_runtime *rt, const char *names);
struct goc_value goc_struct_at(struct goc_runtime *rt, const char *type_names, cf_addr addr);
static inline struct goc_value goc_value_at(struct goc_runtime *rt, const struct goc_type *type, cf_addr addr)
{
    return (struct goc_value){ rt, type, addr, type != NULL ? CF_OK : CF_NOT_FOUND };
}

/* A dotted path within a struct; fields of embedded structs are found too. It follows no pointer. */
struct goc_value goc_field(struct goc_value value, const char *paths);
/* An element of an array or a slice. */
struct goc_value goc_index(struct goc_value value, uint64_t index);
/* What a typed pointer points to; CF_UNMAPPED if it is nil. */
struct goc_value goc_deref(struct goc_value value);

/* Integers, booleans and pointers. Atomic wrappers are unwrapped by shape. */
CF_MUST enum cf_status goc_read_uint(struct goc_value value, uint64_t *out);
CF_MUST enum cf_status goc_read_int(struct goc_value value, int64_t *out);
/* For optional fields, where absent and zero mean the same. */
uint64_t goc_uint_or_zero(struct goc_value value);
/* A field that some Go releases lack. It gives 0 for those, and fails where the memory cannot be read. */
CF_MUST enum cf_status goc_read_optional(struct goc_value record, const char *paths, uint64_t *out);
/* The length of an array or a slice. */
CF_MUST enum cf_status goc_read_length(struct goc_value value, uint64_t *out);

CF_MUST enum cf_status goc_read_slice_at(const struct goc_runtime *rt, cf_addr header, struct goc_slice *out);

/* Copies target text into the arena, cut at CF_MAX_MESSAGE with an ellipsis. A NUL in it becomes the text \x00. */
CF_MUST enum cf_status goc_read_text(struct goc_runtime *rt, cf_addr data, uint64_t length, const char **out);
CF_MUST enum cf_status goc_read_string_at(struct goc_runtime *rt, cf_addr header, const char **out);
CF_MUST enum cf_status goc_read_string(struct goc_value value, const char **out);

/* A field or an element, `offset` bytes into the value. */
struct goc_value goc_value_part(struct goc_value value, const struct goc_type *type, uint64_t offset);

/* These give CF_NOT_FOUND for bytes that are gone. */
CF_MUST enum cf_status goc_value_uint(struct goc_value value, uint64_t offset, size_t width, uint64_t *out);
/* The value's word number `index`: a pointer, a map, or a part of a slice or string. */
CF_MUST enum cf_status goc_value_word(struct goc_value value, size_t index, uint64_t *out);

/* A struct's own field; NULL if it has none of that name. */
const struct goc_field *goc_type_field(const struct goc_type *type, const char *name);

/* Its value. If there is no such field, that is of unknown type, and every read of it fails. */
struct goc_value goc_value_field(struct goc_value value, const char *name);

/* What a typed pointer points to; CF_UNMAPPED if it is nil. */
CF_MUST enum cf_status goc_value_deref(struct goc_value pointer, struct goc_value *out);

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
CF_MUST enum cf_status goc_interface_value(struct goc_value interface, struct goc_value *out);

/* The same for an interface{} at `addr`. */
CF_MUST enum cf_status goc_eface_value(struct goc_runtime *rt, cf_addr addr, struct goc_value *out);

/* The elements of an array, slice or string. */
struct goc_elements {
    struct goc_value first;
    uint64_t count;
    bool nil;
};

CF_MUST enum cf_status goc_value_elements(struct goc_value value, struct goc_elements *out);

static inline struct goc_value goc_element(const struct goc_elements *elements, uint64_t index)
{
    return goc_value_part(elements->first, elements->first.type, index * elements->first.type->size);
}

/* Borrows the first `size` bytes of a value, or of the elements that start with it. */
CF_MUST enum cf_status goc_value_bytes(struct goc_value value, uint64_t size, struct cf_bytes *out);
