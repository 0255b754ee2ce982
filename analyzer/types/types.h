/* The type engine of one process. Each query tries DWARF, then Go's type descriptors, then the generated tables. */
#pragma once

#include "analyzer/binary/program.h"
#include "analyzer/types/source.h"

struct goc_types;

/* A chain without sources; NULL when out of memory. open.h gives one with them. */
struct goc_types *goc_types_new(const struct goc_program *program);
void goc_types_close(struct goc_types *types);

/* Takes over `self`, also on failure. */
CF_MUST enum cf_status goc_types_add_source(struct goc_types *types, const struct goc_type_source *source, void *self);

/* The `self` of the source of that kind that serves `module`; NULL if there is none. */
void *goc_types_source_of(const struct goc_types *types, const struct goc_type_source *source,
                          const struct goc_module *module);

/* Whether the module that holds the runtime has DWARF. */
bool goc_types_have_dwarf(const struct goc_types *types);

/* These give NULL if no source knows the type. */
const struct goc_type *goc_type_named(struct goc_types *types, const char *name);
const struct goc_type *goc_type_of_descriptor(struct goc_types *types, cf_addr descriptor);

/* Index runs over the descriptors that the program lists for reflect: *T for most declared types, and unnamed types. */
bool goc_listed_type(struct goc_types *types, size_t index, cf_addr *descriptor);

/* Index runs over the import paths of the program's DWARF, some more than once; NULL past the last. */
const char *goc_package_at(const struct goc_types *types, size_t index);

/* The name as the runtime prints it, such as "*http.Server". It is the type's own name if it has no descriptor. */
const char *goc_type_spelling(struct goc_types *types, const struct goc_type *type);
/* Whether its descriptor lists such a method. */
bool goc_type_has_method(struct goc_types *types, const struct goc_type *type, const char *name);

CF_MUST enum cf_status goc_constant_named(struct goc_types *types, const char *name, int64_t *out);
CF_MUST enum cf_status goc_global_named(struct goc_types *types, const char *name, struct goc_global *out);
/* The global that contains `addr`. */
CF_MUST enum cf_status goc_global_at(struct goc_types *types, cf_addr addr, struct goc_global *out);
/* All globals that have a name, by address. */
CF_MUST enum cf_status goc_globals(struct goc_types *types, const struct goc_global **out, size_t *count);
/* Those of the packages for which `wanted` holds. The list is made once for each such function. */
CF_MUST enum cf_status goc_globals_of(struct goc_types *types, bool (*wanted)(const char *package),
                                      const struct goc_global **out, size_t *count);
