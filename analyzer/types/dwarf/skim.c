#include "analyzer/types/dwarf/skim.h"

#include <dwarf.h>

enum {
    MAX_STEPS = 16,
    MAX_ABBREVIATIONS = 1 << 12
};

/* A run of values of fixed size, then one that has to be looked at. */
struct step {
    uint16_t skip;
    enum action {
        STOP,
        NAME,
        STRING,
        NUMBER,
        SHORT_BLOCK,
        BLOCK,
        DESCRIPTOR,
        GIVE_UP
    } action;
};

struct goc_abbreviation {
    unsigned tag; /* 0 if the code is not used */
    bool has_children;
    bool has_kind;
    struct step steps[MAX_STEPS];
};

static struct step step_over(const struct goc_skimmer *skimmer, unsigned name, unsigned form)
{
    switch (form) {
    case DW_FORM_string:
        return (struct step){ 0, name == DW_AT_name ? NAME : STRING };
    case DW_FORM_udata:
    case DW_FORM_sdata:
    case DW_FORM_addrx:
    case DW_FORM_ref_udata:
        return (struct step){ 0, NUMBER };
    case DW_FORM_block1:
        return (struct step){ 0, SHORT_BLOCK };
    case DW_FORM_block:
    case DW_FORM_exprloc:
        return (struct step){ 0, BLOCK };
    case DW_FORM_addr:
        return name == GOC_AT_RUNTIME_TYPE ? (struct step){ 0, DESCRIPTOR } : (struct step){ skimmer->address_size };
    case DW_FORM_ref_addr:
    case DW_FORM_sec_offset:
    case DW_FORM_strp:
        return (struct step){ skimmer->offset_size };
    case DW_FORM_flag_present:
    case DW_FORM_implicit_const:
        return (struct step){ 0 };
    case DW_FORM_data1:
    case DW_FORM_flag:
    case DW_FORM_ref1:
        return (struct step){ 1 };
    case DW_FORM_data2:
    case DW_FORM_ref2:
        return (struct step){ 2 };
    case DW_FORM_data4:
    case DW_FORM_ref4:
        return (struct step){ 4 };
    case DW_FORM_data8:
        return (struct step){ 8 };
    default:
        return (struct step){ 0, GIVE_UP };
    }
}

static struct goc_abbreviation compile(const struct goc_skimmer *skimmer, Dwarf_Abbrev *entry)
{
    struct goc_abbreviation result = { dwarf_getabbrevtag(entry), dwarf_abbrevhaschildren(entry) > 0 };
    struct step *last = result.steps;
    unsigned name = 0;
    unsigned form = 0;
    for (size_t i = 0; dwarf_getabbrevattr(entry, i, &name, &form, NULL) == 0; i++) {
        if (i == MAX_STEPS - 1)
            return (struct goc_abbreviation){ 0 };
        struct step step = step_over(skimmer, name, form);
        *last = (struct step){ (uint16_t)(last->skip + step.skip), step.action };
        last += step.action != STOP;
        result.has_kind = result.has_kind || name == GOC_AT_KIND;
    }
    return result;
}

static enum cf_status read_abbreviations(struct goc_skimmer *skimmer, struct cf_arena *arena, Dwarf_Die *unit)
{
    skimmer->abbreviations.len = 0;
    size_t length = 0;
    for (Dwarf_Off at = 0;; at += length) {
        Dwarf_Abbrev *entry = dwarf_getabbrev(unit, at, &length);
        if (entry == NULL || entry == DWARF_END_ABBREV) /* NOLINT(performance-no-int-to-ptr) */
            return CF_OK;
        size_t code = dwarf_getabbrevcode(entry);
        if (code == 0 || code > MAX_ABBREVIATIONS)
            return CF_OK;
        while (skimmer->abbreviations.len < code)
            CF_TRY(CF_PUSH(arena, &skimmer->abbreviations, (struct goc_abbreviation){ 0 }));
        skimmer->abbreviations.items[code - 1] = compile(skimmer, entry);
    }
}

enum cf_status goc_skim_begin(struct goc_skimmer *skimmer, struct goc_debug_sections *sections, Dwarf_Die *unit,
                              bool big_endian)
{
    Dwarf_Die first;
    Dwarf_Off abbreviations_at = 0;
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

static inline void skip(struct cf_cursor *cursor, uint64_t size)
{
    cursor->failed |= size > cf_cursor_left(cursor);
    cursor->at += cursor->failed ? 0 : size;
}

static inline void read_values(const struct goc_skimmer *skimmer, const struct step *step, struct cf_cursor *cursor,
                               struct goc_skimmed *out)
{
    for (skip(cursor, step->skip); step->action != STOP; skip(cursor, (++step)->skip)) {
        const char *text = (const char *)cursor->bytes.data + cursor->at;
        if (step->action == NAME || step->action == STRING) {
            out->name = step->action == NAME ? text : out->name;
            skip(cursor, strlen(text) + 1); /* zeros follow the section */
        } else if (step->action == NUMBER) {
            cf_cursor_uleb(cursor);
        } else if (step->action == DESCRIPTOR) {
            out->descriptor = cf_cursor_uint(cursor, skimmer->address_size);
        } else {
            skip(cursor, step->action == SHORT_BLOCK ? cf_cursor_uint(cursor, 1)
                         : step->action == BLOCK     ? cf_cursor_uleb(cursor)
                                                     : UINT64_MAX);
        }
    }
}

bool goc_skim_next(struct goc_skimmer *skimmer, struct goc_skimmed *out)
{
    struct cf_cursor cursor = skimmer->cursor;
    size_t depth = 0;
    while (!cursor.failed) {
        struct goc_skimmed read = { cursor.at };
        uint64_t code = cf_cursor_uleb(&cursor);
        if (code == 0 && depth > 0) {
            depth--;
        } else if (code - 1 < skimmer->abbreviations.len && skimmer->abbreviations.items[code - 1].tag != 0) {
            const struct goc_abbreviation *entry = &skimmer->abbreviations.items[code - 1];
            read_values(skimmer, entry->steps, &cursor, &read);
            if (depth == 0)
                *out = (struct goc_skimmed){ read.offset, entry->tag, read.name, read.descriptor, entry->has_kind };
            depth += entry->has_children;
        } else {
            cursor.failed = true;
        }
        if (depth == 0)
            break;
    }
    skimmer->cursor = cursor;
    return !cursor.failed;
}
