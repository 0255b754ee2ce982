#include "analyzer/types/dwarf/skim.h"

#include <dwarf.h>

enum {
    MAX_STEPS = 16,
    MAX_ABBREVIATIONS = 1 << 12,
    MAX_REREADING = 16, /* units that take turns between tables may cost this many passes over both sections */
    LEB_SIZE = 10,      /* at most */
    REFERENCE_SIZE = 4,
};

/* Past the end of any unit. */
static const size_t nowhere = SIZE_MAX / 2;

enum action {
    STOP,
    NAME,
    STRING,
    LEB,
    SHORT_BLOCK,
    BLOCK,
    NUMBER,
    GIVE_UP
};

/* A run of values of fixed size, then one that has to be looked at. */
struct step {
    uint16_t skip;
    uint8_t action;
    uint8_t width; /* of a NUMBER */
};

struct goc_abbreviation {
    uint16_t tag; /* 0 if the code is not used */
    bool has_children;
    bool has_kind;
    bool is_go_global;
    struct step steps[MAX_STEPS];
};

struct attribute {
    uint64_t name;
    uint64_t form;
};

static const struct attribute go_global[] = {
    { DW_AT_name, DW_FORM_string },
    { DW_AT_location, DW_FORM_block1 },
    { DW_AT_type, DW_FORM_ref_addr },
    { DW_AT_external, DW_FORM_flag },
};

struct goc_skimmer goc_skimmer_of(struct goc_debug_sections *sections, bool big_endian)
{
    return (struct goc_skimmer){ goc_debug_section(sections, GOC_DEBUG_INFO),
                                 goc_debug_section(sections, GOC_DEBUG_ABBREV), big_endian, &sections->arena };
}

bool goc_skim_header(const struct goc_skimmer *skimmer, size_t offset, struct goc_unit_header *out)
{
    struct cf_cursor cursor = cf_cursor_at(skimmer->info, offset, skimmer->big_endian);
    uint64_t length = cf_cursor_uint(&cursor, 4);
    struct goc_unit_header header = { .offset_size = length == UINT32_MAX ? 8 : 4 };
    length = length == UINT32_MAX ? cf_cursor_uint(&cursor, 8) : length;
    header.end = (uint32_t)(cursor.at + CF_MIN(length, cf_cursor_left(&cursor)));
    uint64_t version = cf_cursor_uint(&cursor, 2);
    if (version >= 5) {
        cf_cursor_take(&cursor, 1); /* the kind of unit; Go writes only plain ones */
        header.address_size = (uint8_t)cf_cursor_uint(&cursor, 1);
    }
    header.abbreviations = (uint32_t)cf_cursor_uint(&cursor, header.offset_size);
    if (version < 5)
        header.address_size = (uint8_t)cf_cursor_uint(&cursor, 1);
    header.root = (uint32_t)cursor.at;
    *out = header;
    return !cursor.failed && version >= 2 && version <= 5 && header.root <= header.end &&
           (header.address_size == 4 || header.address_size == 8);
}

static struct step step_over(const struct goc_unit_header *unit, struct attribute attribute)
{
    switch (attribute.form) {
    case DW_FORM_string:
        return (struct step){ 0, attribute.name == DW_AT_name ? NAME : STRING };
    case DW_FORM_udata:
    case DW_FORM_sdata:
    case DW_FORM_addrx:
    case DW_FORM_ref_udata:
        return (struct step){ 0, LEB };
    case DW_FORM_block1:
        return (struct step){ 0, SHORT_BLOCK };
    case DW_FORM_block:
    case DW_FORM_exprloc:
        return (struct step){ 0, BLOCK };
    case DW_FORM_addr:
        return attribute.name == GOC_AT_RUNTIME_TYPE ? (struct step){ 0, NUMBER, unit->address_size }
                                                     : (struct step){ unit->address_size };
    case DW_FORM_ref_addr:
    case DW_FORM_sec_offset:
    case DW_FORM_strp:
        return (struct step){ unit->offset_size };
    case DW_FORM_flag_present:
    case DW_FORM_implicit_const:
        return (struct step){ 0 };
    case DW_FORM_data1:
    case DW_FORM_flag:
    case DW_FORM_ref1:
        return attribute.name == DW_AT_language ? (struct step){ 0, NUMBER, 1 } : (struct step){ 1 };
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

static bool read_attribute(struct cf_cursor *cursor, struct attribute *out)
{
    out->name = cf_cursor_uleb(cursor);
    out->form = cf_cursor_uleb(cursor);
    if (out->form == DW_FORM_implicit_const)
        cf_cursor_uleb(cursor);
    return out->name != 0 || out->form != 0;
}

/* The cursor is after the code. */
static struct goc_abbreviation compile(const struct goc_unit_header *unit, struct cf_cursor *cursor)
{
    struct goc_abbreviation result = { (uint16_t)cf_cursor_uleb(cursor) };
    result.has_children = cf_cursor_uint(cursor, 1) != 0;
    struct step *last = result.steps;
    size_t count = 0;
    size_t as_in_global = 0;
    for (struct attribute attribute; read_attribute(cursor, &attribute); count++) {
        if (count >= MAX_STEPS - 1)
            continue;
        struct step step = step_over(unit, attribute);
        step.skip += last->skip;
        *last = step;
        last += step.action != STOP;
        result.has_kind |= attribute.name == GOC_AT_KIND;
        as_in_global += count < CF_COUNT(go_global) && memcmp(&attribute, &go_global[count], sizeof attribute) == 0;
    }
    result.is_go_global = result.tag == DW_TAG_variable && !result.has_children && count == CF_COUNT(go_global) &&
                          as_in_global == count && unit->offset_size == REFERENCE_SIZE;
    return count < MAX_STEPS ? result : (struct goc_abbreviation){ 0 };
}

static enum cf_status read_abbreviations(struct goc_skimmer *skimmer)
{
    struct cf_cursor cursor = cf_cursor_at(skimmer->abbrev, skimmer->unit.abbreviations, false);
    size_t start = cursor.at;
    skimmer->abbreviations.len = 0;
    if (skimmer->abbreviation_work / MAX_REREADING > skimmer->info.size + skimmer->abbrev.size)
        return CF_LIMIT;
    for (uint64_t code; (code = cf_cursor_uleb(&cursor)) != 0 && code <= MAX_ABBREVIATIONS;) {
        while (skimmer->abbreviations.len < code)
            CF_TRY(CF_PUSH(skimmer->arena, &skimmer->abbreviations, (struct goc_abbreviation){ 0 }));
        skimmer->abbreviations.items[code - 1] = compile(&skimmer->unit, &cursor);
    }
    skimmer->abbreviation_work += cursor.at - start + skimmer->abbreviations.len;
    return CF_OK;
}

/* NULL if there is none. */
static inline const struct goc_abbreviation *abbreviation_of(const struct goc_skimmer *skimmer, uint64_t code)
{
    bool known = code - 1 < skimmer->abbreviations.len && skimmer->abbreviations.items[code - 1].tag != 0;
    return known ? &skimmer->abbreviations.items[code - 1] : NULL;
}

/* From here on a value need only start inside the unit, since zeros follow the section and end it. */
static inline uint64_t read_leb(const uint8_t *info, size_t *at)
{
    if (info[*at] < 0x80)
        return info[(*at)++];
    struct cf_cursor cursor = { { info, *at + LEB_SIZE }, *at };
    uint64_t value = cf_cursor_uleb(&cursor);
    *at = cursor.at;
    return value;
}

/* Gives the offset after them. */
static inline size_t read_values(const struct goc_skimmer *skimmer, const struct step *step, size_t at,
                                 struct goc_skimmed *out)
{
    const uint8_t *info = skimmer->info.data;
    for (at += step->skip; step->action != STOP; at += (++step)->skip) {
        if (at >= skimmer->unit.end)
            return nowhere;
        if (step->action == NAME) {
            out->name = (struct cf_bytes){ info + at, strlen((const char *)info + at) };
            at += out->name.size + 1;
        } else if (step->action == LEB) {
            read_leb(info, &at);
        } else if (step->action == SHORT_BLOCK) {
            at += 1 + info[at];
        } else if (step->action == NUMBER) {
            out->number = cf_decode_uint(info + at, step->width, skimmer->big_endian);
            at += step->width;
        } else if (step->action == STRING) {
            at += strlen((const char *)info + at) + 1;
        } else {
            uint64_t size = step->action == BLOCK ? read_leb(info, &at) : UINT64_MAX;
            at = size < skimmer->unit.end ? at + size : nowhere;
        }
    }
    return at;
}

/* Reads the entry at the skimmer's position, and stops before its children. NULL if there is none. */
static inline const struct goc_abbreviation *read_entry(struct goc_skimmer *skimmer, struct goc_skimmed *out)
{
    size_t at = skimmer->at;
    const struct goc_abbreviation *entry =
        at < skimmer->unit.end ? abbreviation_of(skimmer, read_leb(skimmer->info.data, &at)) : NULL;
    if (entry != NULL)
        *out = (struct goc_skimmed){ (uint32_t)skimmer->at, entry->tag, .has_kind = entry->has_kind };
    skimmer->at = entry != NULL ? read_values(skimmer, entry->steps, at, out) : nowhere;
    return skimmer->at <= skimmer->unit.end ? entry : NULL;
}

static size_t skip_children(const struct goc_skimmer *skimmer, size_t at)
{
    for (size_t depth = 1; at < skimmer->unit.end;) {
        uint64_t code = read_leb(skimmer->info.data, &at);
        if (code == 0) {
            if (--depth == 0)
                return at;
            continue;
        }
        const struct goc_abbreviation *entry = abbreviation_of(skimmer, code);
        if (entry == NULL)
            break;
        struct goc_skimmed unused;
        at = read_values(skimmer, entry->steps, at, &unused);
        depth += entry->has_children;
    }
    return nowhere;
}

enum cf_status goc_skim_begin(struct goc_skimmer *skimmer, struct goc_unit_header unit, struct goc_skimmed *root)
{
    bool known = skimmer->abbreviations.len > 0 && unit.abbreviations == skimmer->unit.abbreviations &&
                 unit.address_size == skimmer->unit.address_size && unit.offset_size == skimmer->unit.offset_size;
    skimmer->unit = unit;
    skimmer->at = unit.root;
    CF_TRY(known ? CF_OK : read_abbreviations(skimmer));
    const struct goc_abbreviation *entry = read_entry(skimmer, root);
    if (entry == NULL)
        *root = (struct goc_skimmed){ 0 };
    if (entry == NULL || !entry->has_children)
        skimmer->at = nowhere;
    else
        skimmer->unit.end--; /* the zero that ends the root's children */
    return CF_OK;
}

bool goc_skim_next(struct goc_skimmer *skimmer, struct goc_skimmed *out)
{
    const struct goc_abbreviation *entry = read_entry(skimmer, out);
    if (entry != NULL && entry->has_children)
        skimmer->at = skip_children(skimmer, skimmer->at);
    return entry != NULL && skimmer->at != nowhere;
}

/* Such an entry is its code, its name, and a part of fixed size. The code is a control character, which no name has. */
bool goc_skim_last_global(struct goc_skimmer *skimmer, struct goc_skimmed_global *out)
{
    const uint8_t *info = skimmer->info.data;
    size_t word = skimmer->unit.address_size;
    const uint8_t after_name[] = { '\0', (uint8_t)(1 + word), DW_OP_addr };
    size_t fixed_size = sizeof after_name + word + REFERENCE_SIZE + 1;
    if (skimmer->at + fixed_size >= skimmer->unit.end)
        return false;
    const uint8_t *fixed = info + skimmer->unit.end - fixed_size;
    if (memcmp(fixed, after_name, sizeof after_name) != 0)
        return false;
    const uint8_t *code = fixed - 1;
    while (code > info + skimmer->at && *code >= ' ')
        code--;
    const struct goc_abbreviation *entry = abbreviation_of(skimmer, *code);
    if (entry == NULL || !entry->is_go_global)
        return false;
    *out = (struct goc_skimmed_global){
        .name = (const char *)code + 1,
        .address = cf_decode_uint(fixed + sizeof after_name, word, skimmer->big_endian),
        .type = (uint32_t)cf_decode_uint(fixed + sizeof after_name + word, REFERENCE_SIZE, skimmer->big_endian),
    };
    skimmer->unit.end = (uint32_t)(code - info);
    return true;
}
