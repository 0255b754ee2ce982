/* One link of the type engine's chain. Sources are asked in the order in which they were added. */
#pragma once

#include "analyzer/binary/func.h"
#include "analyzer/types/type.h"

struct goc_global {
    const char *name;
    cf_addr addr;                /* 0 if only its type is known, as in a stripped binary */
    const struct goc_type *type; /* NULL if only its address is known */
};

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
    const struct goc_module *(*module)(const void *self); /* for a source that serves only one */
    const char *(*package_at)(const void *self, size_t index);
    const char *(*spelling)(void *self, cf_addr descriptor);
    bool (*listed_type)(void *self, size_t index, cf_addr *descriptor);
    bool (*has_method)(void *self, cf_addr descriptor, const char *name);
};
