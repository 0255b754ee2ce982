/* One model of Go's types, whatever they were read from. */
#pragma once

#include "corefile/base/status.h"

/* Numbered as reflect.Kind is. */
enum goc_kind {
    GOC_KIND_INVALID,
    GOC_KIND_BOOL,
    GOC_KIND_INT,
    GOC_KIND_INT8,
    GOC_KIND_INT16,
    GOC_KIND_INT32,
    GOC_KIND_INT64,
    GOC_KIND_UINT,
    GOC_KIND_UINT8,
    GOC_KIND_UINT16,
    GOC_KIND_UINT32,
    GOC_KIND_UINT64,
    GOC_KIND_UINTPTR,
    GOC_KIND_FLOAT32,
    GOC_KIND_FLOAT64,
    GOC_KIND_COMPLEX64,
    GOC_KIND_COMPLEX128,
    GOC_KIND_ARRAY,
    GOC_KIND_CHAN,
    GOC_KIND_FUNC,
    GOC_KIND_INTERFACE,
    GOC_KIND_MAP,
    GOC_KIND_POINTER,
    GOC_KIND_SLICE,
    GOC_KIND_STRING,
    GOC_KIND_STRUCT,
    GOC_KIND_UNSAFE_POINTER,
};

enum goc_source {
    GOC_SOURCE_DWARF,
    GOC_SOURCE_DESCRIPTOR,
    GOC_SOURCE_TABLE
};

struct goc_field {
    const char *name;
    uint64_t offset;
    const struct goc_type *type; /* never NULL; of kind INVALID if unknown */
    bool embedded;
};

/* What a type refers to. It is read on first use, so that naming one type does not load all. */
struct goc_type_parts {
    const struct goc_type *elem;  /* of an array, channel, map, pointer or slice; else NULL */
    const struct goc_type *key;   /* of a map */
    const struct goc_type *group; /* of a map: its bucket or group of slots; NULL if only its descriptor tells */
    uint64_t length;              /* of an array */
    const struct goc_field *fields;
    size_t field_count;
    bool has_methods; /* of an interface: its first word is an itab */
};

/* A source gives one object per type, so pointers compare. */
struct goc_type {
    const char *name; /* with import paths where the source has them: "*net/http.Server" */
    enum goc_kind kind;
    enum goc_source source;
    uint64_t size;
    cf_addr descriptor; /* the runtime's own description; 0 if there is none */

    /* For the source and goc_type_parts alone. */
    struct goc_type_parts parts; /* unless they are lazy */
    struct goc_lazy_parts *lazy;
};

/* The only part of a type that reading it changes. It belongs to the source, and so to one thread at a time. */
struct goc_lazy_parts {
    void (*load)(const struct goc_type *type, struct goc_type_parts *parts); /* NULL once it has been called */
    void *owner;
    uint64_t handle;
    struct goc_type_parts parts;
};

/* Of kind INVALID: stands for the type of a field or element that cannot be read. */
extern const struct goc_type goc_unknown_type;

static inline const struct goc_type_parts *goc_type_parts(const struct goc_type *type)
{
    struct goc_lazy_parts *lazy = type->lazy;
    if (lazy == NULL)
        return &type->parts;
    void (*load)(const struct goc_type *, struct goc_type_parts *) = lazy->load;
    if (load != NULL) {
        lazy->load = NULL; /* first, since a type can refer to itself */
        load(type, &lazy->parts);
    }
    return &lazy->parts;
}
