/* The heap's objects of one type, as values. */
#pragma once

#include "analyzer/analysis/heap/lookup.h"
#include "analyzer/runtime/access/value.h"

struct goc_instances {
    struct goc_runtime *rt;
    const struct goc_census *census;
    const char *name;
    const struct cf_interned *live_name; /* in the census; NULL if no object of the type is live */
    /* Of each value. The array behind a slice is a slice of all its room, and what has no Go type is a []byte. */
    const struct goc_type *type;
    bool is_value; /* the object is one such value, and not what it refers to */
};

/* goc_census, for a question that has no answer without it. */
CF_MUST enum cf_status goc_require_census(struct goc_target *target, struct cf_error *error,
                                          const struct goc_census **out);

/* Walks the heap. CF_NOT_FOUND if the program has no such type; one that has no objects is no failure. */
CF_MUST enum cf_status goc_find_instances(struct goc_target *target, const char *name, struct cf_error *error,
                                          struct goc_instances *out);

/* The live ones, or else the dead. */
CF_MUST enum cf_status goc_each_instance(const struct goc_instances *instances, bool live, goc_object_visitor *visit,
                                         void *context);

/* Room for a slice header, which the value may borrow. */
struct goc_header {
    uint8_t bytes[3 * sizeof(uint64_t)];
};

struct goc_value goc_instance_value(const struct goc_instances *instances, cf_addr addr, uint64_t size,
                                    struct goc_header *header);

/* For a path such as main.Server.cache. CF_INVALID unless exactly one object of the type is live. */
CF_MUST enum cf_status goc_only_instance(struct goc_target *target, const char *name, struct cf_error *error,
                                         struct goc_value *out);
