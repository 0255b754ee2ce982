/*
 * Lists the units and their top-level entries. Go writes no sibling links, so dwarf_siblingof decodes every parameter
 * and field on the way, and libdw sets up each unit that it passes. Everything else is read through libdw.
 */
#pragma once

#include "analyzer/types/dwarf/sections.h"
#include "corefile/base/cursor.h"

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

/* Offsets count from the start of their section. */
struct goc_unit_header {
    uint32_t root; /* the unit's own entry */
    uint32_t end;
    uint32_t abbreviations;
    uint8_t address_size;
    uint8_t offset_size;
};

struct goc_skimmed {
    uint32_t offset;
    unsigned tag;
    struct cf_bytes name; /* none unless it is written in place; a NUL follows */
    uint64_t number;      /* of a type, GOC_AT_RUNTIME_TYPE; of a unit, its language; else 0 */
    bool has_kind;
};

struct goc_skimmed_global {
    const char *name;
    cf_addr address; /* at link time */
    uint32_t type;   /* the offset of its entry */
};

struct goc_skimmer {
    struct cf_bytes info;
    struct cf_bytes abbrev;
    bool big_endian;
    struct cf_arena *arena;

    struct goc_unit_header unit;
    size_t at;
    CF_VEC(struct goc_abbreviation) abbreviations; /* by code, from 1; Go's units share them */
    size_t abbreviation_work;
};

struct goc_skimmer goc_skimmer_of(struct goc_debug_sections *sections, bool big_endian);

/* False at the end of the section, or where it is damaged. The next header is at `out->end`. */
bool goc_skim_header(const struct goc_skimmer *skimmer, size_t offset, struct goc_unit_header *out);

/* Moves to the unit's first child. `root` is left empty if the unit cannot be skimmed, which then has no entries. */
CF_MUST enum cf_status goc_skim_begin(struct goc_skimmer *skimmer, struct goc_unit_header unit,
                                      struct goc_skimmed *root);

/* False at the end of the unit, or where it is damaged. */
bool goc_skim_next(struct goc_skimmer *skimmer, struct goc_skimmed *out);

/* Reads the variables that end the unit, last first, without passing its functions. It shortens `skimmer->unit`. */
bool goc_skim_last_global(struct goc_skimmer *skimmer, struct goc_skimmed_global *out);
