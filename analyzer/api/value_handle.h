/* What stands behind the handles of values.h. */
#pragma once

#include "analyzer/api/handles.h"
#include "analyzer/runtime/access/value.h"

#include <gocore/values.h>

/* What a question made, such as derived types and the bytes of variables. It ends with the last handle into it. */
struct goc_value_storage {
    atomic_size_t users;              /* a garbage collector frees handles on any thread */
    struct goc_value_storage *parent; /* that it may point into; may be NULL */
    struct cf_arena arena;
};

struct gocore_value {
    struct goc_value value;
    gocore_target *target;
    struct goc_value_storage *storage; /* NULL if it needs none */
};

/* Takes over the arena of the target's current question, with one user. NULL when out of memory. */
struct goc_value_storage *goc_keep_question(gocore_target *target, struct goc_value_storage *parent);
void goc_release_storage(struct goc_value_storage *storage);

/* The handle becomes another user of `storage`. */
CF_MUST enum cf_status goc_new_value(gocore_target *target, struct goc_value_storage *storage, struct goc_value value,
                                     gocore_value **out);

/* Begins a question that needs the Go runtime. */
CF_MUST enum cf_status goc_begin_value_question(gocore_target *target, struct cf_error *error);

/* Ends a public call, as goc_conclude does. */
gocore_code goc_conclude_code(enum cf_status status, const struct cf_error *cause, gocore_error *error);
