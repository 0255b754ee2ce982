/* One link of the type engine's chain. Sources are asked in the order in which they were added. */
#pragma once

#include "analyzer/types/types.h"

struct goc_global_list {
    CF_VEC(struct goc_global) all;
};

/* Any of these may be NULL. NULL or CF_NOT_FOUND passes the question on to the next source. */
struct goc_type_source {
    const struct goc_type *(*type_named)(void *self, const char *name);
    const struct goc_type *(*type_of_descriptor)(void *self, cf_addr descriptor);
    enum cf_status (*constant_named)(void *self, const char *name, int64_t *out);
    enum cf_status (*global_named)(void *self, const char *name, struct goc_global *out);
    enum cf_status (*list_globals)(void *self, bool (*wanted)(const char *package), struct cf_arena *arena,
                                   struct goc_global_list *list);
    void (*close)(void *self);
};

/* Takes over `self`, also on failure. */
CF_MUST enum cf_status goc_types_add_source(struct goc_types *types, const struct goc_type_source *source, void *self);

/* Of kind INVALID: stands for the type of a field or element that cannot be read. */
extern const struct goc_type goc_unknown_type;
