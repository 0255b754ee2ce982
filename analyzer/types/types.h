/* The type engine of one process. Each query tries DWARF, then Go's type descriptors, then the generated tables. */
#pragma once

#include "analyzer/binary/program.h"
#include "analyzer/types/type.h"
#include "corefile/mem/mem.h"
#include "corefile/os/os.h"

/* The debug information of one binary. Cores can share it. */
struct goc_dwarf;

/* Borrows `image`, which may be a separate debug file. CF_NOT_FOUND if it has no DWARF for Go's runtime. */
CF_MUST enum cf_status goc_dwarf_open(const struct cf_image *image, struct goc_dwarf **out);
void goc_dwarf_close(struct goc_dwarf *dwarf);

struct goc_global {
    const char *name;
    cf_addr addr;                /* 0 if only its type is known, as in a stripped binary */
    const struct goc_type *type; /* NULL if only its address is known */
};

struct goc_types;

/*
 * `dwarf` has an entry per module of `program`, NULL where that has none. Queries by name work at once, since reading
 * moduledata needs them; descriptors are used as soon as a module's `types` range is set.
 */
CF_MUST enum cf_status goc_types_open(const struct goc_program *program, const struct cf_mem *mem,
                                      const struct cf_abi *abi, struct goc_dwarf *const *dwarf, struct goc_types **out);
void goc_types_close(struct goc_types *types);

bool goc_types_have_dwarf(const struct goc_types *types);

/* These give NULL if no source knows the type. */
const struct goc_type *goc_type_named(struct goc_types *types, const char *name);
const struct goc_type *goc_type_of_descriptor(struct goc_types *types, cf_addr descriptor);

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
/* Those of the packages for which `wanted` holds, in `arena`. Only their DWARF is read. */
CF_MUST enum cf_status goc_globals_of(struct goc_types *types, bool (*wanted)(const char *package),
                                      struct cf_arena *arena, const struct goc_global **out, size_t *count);
