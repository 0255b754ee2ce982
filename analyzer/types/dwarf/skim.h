/*
 * Lists the top-level entries of a unit. Go writes no sibling links, so dwarf_siblingof decodes every parameter and
 * field on the way, which was the largest cost of a report after inflating. Everything else is read through libdw.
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

struct goc_skimmed {
    Dwarf_Off offset;
    unsigned tag;
    const char *name;    /* NULL unless it is written in place */
    uint64_t descriptor; /* the value of GOC_AT_RUNTIME_TYPE, or 0 */
    bool has_kind;
};

/* A zeroed one is ready. It keeps the abbreviations, which Go's units share. */
struct goc_skimmer {
    CF_VEC(struct goc_abbreviation) abbreviations; /* by code, from 1 */
    Dwarf_Off abbreviations_at;
    struct cf_cursor cursor;
    uint8_t address_size;
    uint8_t offset_size;
};

CF_MUST enum cf_status goc_skim_begin(struct goc_skimmer *skimmer, struct goc_debug_sections *sections, Dwarf_Die *unit,
                                      bool big_endian);

/* False at the end of the unit, or where it is damaged. */
bool goc_skim_next(struct goc_skimmer *skimmer, struct goc_skimmed *out);
