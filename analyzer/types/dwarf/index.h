/* Finds DWARF entries by name, descriptor or address. A unit is read only when a question leads to its package. */
#pragma once

#include "analyzer/types/dwarf/sections.h"
#include "analyzer/types/types.h"

#include <dwarf.h>

/* Go's own attributes. */
enum {
    GOC_AT_KIND = 0x2900,
    GOC_AT_KEY = 0x2901,
    GOC_AT_ELEM = 0x2902,
    GOC_AT_EMBEDDED = 0x2903,
    GOC_AT_RUNTIME_TYPE = 0x2904,
    GOC_AT_DICT_INDEX = 0x2906,
    GOC_AT_CLOSURE_OFFSET = 0x2907,
};

enum goc_entry_class {
    GOC_ENTRY_TYPE,
    GOC_ENTRY_GLOBAL,
    GOC_ENTRY_CONSTANT,
    GOC_ENTRY_CLASS_COUNT,
};

struct goc_dwarf_entry {
    const char *name;
    Dwarf_Off offset;
    enum goc_entry_class class;
    struct goc_dwarf_entry *same_hash;
};

struct goc_dwarf_unit {
    Dwarf_Die die;
    const char *package;
    CF_VEC(Dwarf_Off) functions;
    bool indexed;
    bool functions_placed;
};

struct goc_dwarf_entries {
    CF_VEC(struct goc_dwarf_entry *) all;
};

struct goc_dwarf {
    struct goc_debug_sections sections;
    const struct cf_arch *arch;
    CF_VEC(struct goc_dwarf_unit) units; /* Go's only */
    struct goc_dwarf_entries entries[GOC_ENTRY_CLASS_COUNT];
    struct cf_map by_name;
    struct cf_map by_descriptor;
    struct cf_map functions; /* by entry address */
    size_t types_placed;     /* how many are in `by_descriptor` */
    struct cf_arena arena;
};

/* These fill `out` if they give true. Addresses are those at link time. */
bool goc_dwarf_find(struct goc_dwarf *dwarf, enum goc_entry_class class, const char *name, Dwarf_Die *out);
bool goc_dwarf_find_descriptor(struct goc_dwarf *dwarf, uint64_t attribute_value, Dwarf_Die *out);
bool goc_dwarf_find_function(struct goc_dwarf *dwarf, cf_addr entry, Dwarf_Die *out);

/* Completes `entries`. */
CF_MUST enum cf_status goc_dwarf_index_all(struct goc_dwarf *dwarf);

/* An entry's own attributes: NULL, 0 or false where absent. */
const char *goc_die_name(Dwarf_Die *die);
uint64_t goc_die_uint(Dwarf_Die *die, unsigned name);
bool goc_die_flag(Dwarf_Die *die, unsigned name);
bool goc_die_ref(Dwarf_Die *die, unsigned name, Dwarf_Die *out);
uint64_t goc_die_descriptor(Dwarf_Die *die);
