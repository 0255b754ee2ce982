/* Finds DWARF entries by name, descriptor or address. A unit is read only when a question leads to its package. */
#pragma once

#include "analyzer/types/dwarf/skim.h"
#include "corefile/base/map.h"

#include <dwarf.h>

enum goc_entry_class {
    GOC_ENTRY_TYPE,
    GOC_ENTRY_GLOBAL,
    GOC_ENTRY_CONSTANT,
};

struct goc_dwarf_row {
    uint32_t key;
    uint32_t offset;
};

/* Entries by a 32-bit key, which several may share. Small, since touching new pages is much of the cost of an index. */
struct goc_dwarf_table {
    CF_VEC(struct goc_dwarf_row) rows;
    uint32_t *slots; /* 0, or the index of a row plus 1 */
    size_t slot_count;
    size_t placed; /* rows */
};

struct goc_dwarf_unit {
    struct goc_unit_header header;
    const char *package;
    struct goc_dwarf_unit *next; /* whose package has the same hash */
    CF_VEC(uint32_t) functions;  /* the offsets of their entries */
    CF_VEC(uint32_t) globals;
    bool indexed;
    bool functions_placed;
};

/* The debug information of one binary. Cores can share it, on one thread: looking things up extends the index. */
struct goc_dwarf {
    struct goc_debug_sections sections;
    const struct cf_arch *arch;
    CF_VEC(struct goc_dwarf_unit) units; /* Go's only */
    struct cf_map packages;              /* the first unit, by a hash of the import path */
    struct goc_skimmer skimmer;
    struct goc_dwarf_table by_name;
    struct goc_dwarf_table by_descriptor;
    struct cf_map functions; /* by entry address */
    struct cf_arena arena;
};

/* Borrows `image`, which may be a separate debug file. CF_NOT_FOUND if it has no DWARF for Go's runtime. */
CF_MUST enum cf_status goc_dwarf_open(const struct cf_image *image, struct goc_dwarf **out);
void goc_dwarf_close(struct goc_dwarf *dwarf);

/* These fill `out` if they give true. Addresses are those at link time. */
bool goc_dwarf_find(struct goc_dwarf *dwarf, enum goc_entry_class class, const char *name, Dwarf_Die *out);
bool goc_dwarf_find_descriptor(struct goc_dwarf *dwarf, uint64_t attribute_value, Dwarf_Die *out);
bool goc_dwarf_find_function(struct goc_dwarf *dwarf, const char *name, cf_addr entry, Dwarf_Die *out);

/* Whether the code of a unit, block or inlined call includes `pc`. */
bool goc_dwarf_covers(struct goc_dwarf *dwarf, Dwarf_Die *die, cf_addr pc);

typedef enum cf_status goc_global_visitor(void *context, const struct goc_skimmed_global *global);

/* Visits the variables of the packages for which `wanted` holds, in no particular order. */
CF_MUST enum cf_status goc_dwarf_visit_globals(struct goc_dwarf *dwarf, bool (*wanted)(const char *package),
                                               goc_global_visitor *visit, void *context);

/* False unless the entry has a name and a fixed address. */
bool goc_dwarf_read_global(const struct goc_dwarf *dwarf, Dwarf_Die *die, struct goc_skimmed_global *out);

/* An entry's own attributes: NULL, 0 or false where absent. */
const char *goc_die_name(Dwarf_Die *die);
uint64_t goc_die_uint(Dwarf_Die *die, unsigned name);
bool goc_die_flag(Dwarf_Die *die, unsigned name);
bool goc_die_ref(Dwarf_Die *die, unsigned name, Dwarf_Die *out);
uint64_t goc_die_descriptor(Dwarf_Die *die);
