/* Location lists and expressions, as far as Go emits them. libdw refuses the form of Go's plain expressions. */
#pragma once

#include "analyzer/types/variable.h"
#include "corefile/base/cursor.h"

/* What a unit's location lists are read with. */
struct goc_location_lists {
    struct cf_bytes lists;     /* .debug_loc, or .debug_loclists from DWARF 5 */
    struct cf_bytes addresses; /* the unit's part of .debug_addr */
    cf_addr base;
    unsigned version;
    uint8_t word_size;
    bool big_endian;
};

struct goc_location_walk {
    const struct goc_location_lists *unit;
    struct cf_cursor cursor;
    cf_addr base;
    struct goc_range range; /* of the current entry */
    struct cf_bytes code;
};

struct goc_location_walk goc_location_begin(const struct goc_location_lists *unit, uint64_t offset);
bool goc_location_next(struct goc_location_walk *walk);

/* False if the list at `offset` runs past the bytes that there are. */
bool goc_location_list_ends(const struct goc_location_lists *unit, uint64_t offset);

/* The expression that holds at `pc` in the list at `offset`; no bytes if there is none. */
struct cf_bytes goc_location_at(const struct goc_location_lists *unit, uint64_t offset, cf_addr pc);

struct goc_expression {
    struct goc_piece pieces[GOC_MAX_PIECES]; /* laid end to end; a size of 0 means the whole variable */
    bool present[GOC_MAX_PIECES];
    size_t count;
    bool dereferenced; /* the location holds the variable's address */
};

CF_MUST enum cf_status goc_decode_expression(struct cf_bytes code, struct goc_expression *out);
