/* Types, globals and constants from the DWARF of one module, at the addresses of one process. */
#pragma once

#include "analyzer/types/dwarf/index.h"
#include "analyzer/types/types.h"

struct goc_dwarf_source {
    struct goc_dwarf *dwarf;
    const struct goc_module *module;
    struct cf_map types;                /* by the offset of their entry */
    CF_VEC(struct goc_type *) unplaced; /* made before the module's descriptors were located */
    struct cf_arena arena;
};

CF_MUST enum cf_status goc_add_dwarf_source(struct goc_types *types, struct goc_dwarf *dwarf,
                                            const struct goc_module *module);

/* NULL if that module has no DWARF. */
struct goc_dwarf_source *goc_dwarf_source_of(const struct goc_types *types, const struct goc_module *module);

/* The type that an attribute refers to; goc_unknown_type if there is none. */
const struct goc_type *goc_dwarf_type_at(struct goc_dwarf_source *source, Dwarf_Die *die, unsigned attribute);
