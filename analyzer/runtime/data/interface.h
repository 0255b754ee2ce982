/* Interfaces: the dynamic type and value that they hold. */
#pragma once

#include "analyzer/runtime/access/value.h"

/* A step, like those of value.h. It fails with CF_NIL if the interface is nil. */
struct goc_value goc_dynamic_value(struct goc_value interface);

/* The interface{} at `addr`, where no type says so. */
struct goc_value goc_eface_at(struct goc_runtime *rt, cf_addr addr);

struct goc_dynamic {
    cf_addr descriptor;          /* 0 in a nil interface */
    const struct goc_type *type; /* NULL in a nil interface */
    bool direct;                 /* the interface's second word is the value itself, and does not point to it */
};

/* From the first word of an interface, which is an itab if it `has_methods`. */
CF_MUST enum cf_status goc_dynamic_type(struct goc_runtime *rt, bool has_methods, cf_addr first_word,
                                        struct goc_dynamic *out);
