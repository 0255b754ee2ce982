#include "analyzer/types/dwarf/skim.h"

#include <dwarf.h>

enum {
    MAX_ATTRIBUTES = 12,
    MAX_ABBREVIATIONS = 1 << 12
};

struct goc_abbreviation {
    unsigned tag;
    bool has_children;
    bool has_kind;
    size_t count;
    struct {
        unsigned name;
        unsigned form;
    } attributes[MAX_ATTRIBUTES];
};

static enum cf_status read_abbreviations(struct goc_skimmer *skimmer, struct cf_arena *arena, Dwarf_Die *unit)
{
    skimmer->abbreviations.len = 0;
    size_t length = 0;
    for (Dwarf_Off at = 0;; at += length) {
        Dwarf_Abbrev *entry = dwarf_getabbrev(unit, at, &length);
        if (entry == NULL || entry == DWARF_END_ABBREV) /* NOLINT(performance-no-int-to-ptr) */
            return CF_OK;
        size_t code = dwarf_getabbrevcode(entry);
        struct goc_abbreviation read = { dwarf_getabbrevtag(entry), dwarf_abbrevhaschildren(entry) > 0 };
        for (unsigned name = 0, form = 0; dwarf_getabbrevattr(entry, read.count, &name, &form, NULL) == 0;
             read.count++) {
            if (read.count == MAX_ATTRIBUTES)
                return CF_OK;
            read.attributes[read.count].name = name;
            read.attributes[read.count].form = form;
            read.has_kind = read.has_kind || name == GOC_AT_KIND;
        }
        if (code == 0 || code > MAX_ABBREVIATIONS)
            return CF_OK;
        while (skimmer->abbreviations.len < code)
            CF_TRY(CF_PUSH(arena, &skimmer->abbreviations, (struct goc_abbreviation){ 0 }));
        skimmer->abbreviations.items[code - 1] = read;
    }
}

enum cf_status goc_skim_begin(struct goc_skimmer *skimmer, struct goc_debug_sections *sections, Dwarf_Die *unit,
                              bool big_endian)
{
    Dwarf_Die first;
    Dwarf_Off abbreviations_at = 0;
    skimmer->depth = 0;
    skimmer->cursor = (struct cf_cursor){ .failed = true };
    if (dwarf_cu_die(unit->cu, &first, NULL, &abbreviations_at, &skimmer->address_size, &skimmer->offset_size, NULL,
                     NULL) == NULL ||
        dwarf_child(unit, &first) != 0)
        return CF_OK;
    if (skimmer->abbreviations.len == 0 || skimmer->abbreviations_at != abbreviations_at)
        CF_TRY(read_abbreviations(skimmer, &sections->arena, unit));
    skimmer->abbreviations_at = abbreviations_at;
    Dwarf_Off end = 0;
    if (dwarf_next_unit(sections->dwarf, dwarf_dieoffset(unit) - dwarf_cuoffset(unit), &end, NULL, NULL, NULL, NULL,
                        NULL, NULL, NULL) == 0)
        skimmer->cursor = cf_cursor_at(cf_bytes_slice(goc_debug_section(sections, GOC_DEBUG_INFO), 0, end),
                                       dwarf_dieoffset(&first), big_endian);
    return CF_OK;
}

/* Moves past a length or a variable-length number, and gives the size of what is left of the value. */
static inline uint64_t value_size(const struct goc_skimmer *skimmer, struct cf_cursor *cursor, unsigned form)
{
    switch (form) {
    case DW_FORM_string:
        return strnlen((const char *)cursor->bytes.data + cursor->at, cf_cursor_left(cursor)) + 1;
    case DW_FORM_udata:
    case DW_FORM_sdata:
    case DW_FORM_addrx:
    case DW_FORM_ref_udata:
        cf_cursor_uleb(cursor);
        return 0;
    case DW_FORM_block1:
        return cf_cursor_uint(cursor, 1);
    case DW_FORM_block:
    case DW_FORM_exprloc:
        return cf_cursor_uleb(cursor);
    case DW_FORM_addr:
        return skimmer->address_size;
    case DW_FORM_ref_addr:
    case DW_FORM_sec_offset:
    case DW_FORM_strp:
        return skimmer->offset_size;
    case DW_FORM_flag_present:
    case DW_FORM_implicit_const:
        return 0;
    case DW_FORM_data1:
    case DW_FORM_flag:
    case DW_FORM_ref1:
        return 1;
    case DW_FORM_data2:
    case DW_FORM_ref2:
        return 2;
    case DW_FORM_data4:
    case DW_FORM_ref4:
        return 4;
    case DW_FORM_data8:
        return 8;
    default:
        return UINT64_MAX;
    }
}

bool goc_skim_next(struct goc_skimmer *skimmer, struct goc_skimmed *out)
{
    struct cf_cursor cursor = skimmer->cursor;
    while (!cursor.failed) {
        Dwarf_Off offset = cursor.at;
        uint64_t code = cf_cursor_uleb(&cursor);
        if (code == 0 && skimmer->depth-- > 0)
            continue;
        if (code == 0 || code > skimmer->abbreviations.len || skimmer->abbreviations.items[code - 1].tag == 0)
            break;
        const struct goc_abbreviation *entry = &skimmer->abbreviations.items[code - 1];
        bool top = skimmer->depth == 0;
        skimmer->depth += entry->has_children;
        *out = (struct goc_skimmed){ offset, entry->tag, .has_kind = entry->has_kind };
        for (size_t i = 0; i < entry->count; i++) {
            unsigned form = entry->attributes[i].form;
            struct cf_bytes value = cf_cursor_take(&cursor, value_size(skimmer, &cursor, form));
            if (top && entry->attributes[i].name == DW_AT_name && form == DW_FORM_string)
                out->name = (const char *)value.data;
            else if (top && entry->attributes[i].name == GOC_AT_RUNTIME_TYPE && value.size == skimmer->address_size)
                out->descriptor = cf_decode_uint(value.data, value.size, cursor.big_endian);
        }
        if (top && !cursor.failed) {
            skimmer->cursor = cursor;
            return true;
        }
    }
    skimmer->cursor.failed = true;
    return false;
}
