#include "analyzer/types/dwarf/index.h"

#include "analyzer/binary/package.h"

/* The linker puts every type into a unit of this package. */
static const char runtime_package[] = "runtime";

const char *goc_die_name(Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr(die, DW_AT_name, &attribute));
}

uint64_t goc_die_uint(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) == 0 ? value : 0;
}

bool goc_die_flag(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    bool value = false;
    return dwarf_formflag(dwarf_attr(die, name, &attribute), &value) == 0 && value;
}

bool goc_die_ref(Dwarf_Die *die, unsigned name, Dwarf_Die *out)
{
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr(die, name, &attribute), out) != NULL;
}

uint64_t goc_die_descriptor(Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    Dwarf_Addr value = 0;
    return dwarf_formaddr(dwarf_attr(die, GOC_AT_RUNTIME_TYPE, &attribute), &value) == 0 ? value : 0;
}

static struct cf_bytes bytes_of(const char *text)
{
    return (struct cf_bytes){ (const uint8_t *)text, strlen(text) };
}

static uint32_t hash_name(struct cf_bytes name, enum goc_entry_class class)
{
    return (uint32_t)cf_hash_bytes(name) + class;
}

static size_t first_slot(const struct goc_dwarf_table *table, uint32_t key)
{
    return cf_hash_mix(0, key) & (table->slot_count - 1);
}

/* Rows are hashed in one go, when the table is next asked. */
static bool place_rows(struct cf_arena *arena, struct goc_dwarf_table *table)
{
    if (table->rows.len * 4 >= table->slot_count * 3) {
        size_t count = CF_MAX(table->slot_count, (size_t)2);
        while (table->rows.len * 4 >= count * 3)
            count *= 2;
        uint32_t *slots = cf_arena_table(arena, count, sizeof *slots);
        if (slots == NULL)
            return false;
        cf_arena_release(arena, table->slots, table->slot_count * sizeof *slots);
        table->slots = slots;
        table->slot_count = count;
        table->placed = 0;
    }
    for (; table->placed < table->rows.len; table->placed++) {
        size_t slot = first_slot(table, table->rows.items[table->placed].key);
        while (table->slots[slot] != 0)
            slot = (slot + 1) & (table->slot_count - 1);
        table->slots[slot] = (uint32_t)table->placed + 1;
    }
    return true;
}

/* The first entry with that key, and that name unless it is NULL. */
static bool look_up(struct goc_dwarf *dwarf, struct goc_dwarf_table *table, uint32_t key, const char *name,
                    Dwarf_Die *out)
{
    if (!place_rows(&dwarf->arena, table))
        return false;
    for (size_t slot = first_slot(table, key); table->slots[slot] != 0; slot = (slot + 1) & (table->slot_count - 1)) {
        const struct goc_dwarf_row *row = &table->rows.items[table->slots[slot] - 1];
        if (row->key != key || dwarf_offdie(dwarf->sections.dwarf, row->offset, out) == NULL)
            continue;
        const char *own = goc_die_name(out);
        if (name == NULL || (own != NULL && strcmp(own, name) == 0))
            return true;
    }
    return false;
}

static enum cf_status add_entry(struct goc_dwarf *dwarf, struct goc_dwarf_unit *unit, const struct goc_skimmed *entry)
{
    uint32_t offset = entry->offset;
    if (entry->tag == DW_TAG_subprogram)
        return CF_PUSH(&dwarf->arena, &unit->functions, offset);
    /* A typedef without a kind only repeats the name of the type that it refers to. */
    if (entry->tag == DW_TAG_typedef && !entry->has_kind)
        return CF_OK;
    enum goc_entry_class class = entry->tag == DW_TAG_variable   ? GOC_ENTRY_GLOBAL
                                 : entry->tag == DW_TAG_constant ? GOC_ENTRY_CONSTANT
                                                                 : GOC_ENTRY_TYPE;
    Dwarf_Die die;
    struct cf_bytes name = entry->name;
    if (name.data == NULL) {
        if (dwarf_offdie(dwarf->sections.dwarf, offset, &die) == NULL || goc_die_name(&die) == NULL)
            return CF_OK;
        name = bytes_of(goc_die_name(&die));
    }
    if (class == GOC_ENTRY_GLOBAL)
        CF_TRY(CF_PUSH(&dwarf->arena, &unit->globals, offset));
    if (entry->number != 0 && entry->number <= UINT32_MAX)
        CF_TRY(CF_PUSH(&dwarf->arena, &dwarf->by_descriptor.rows,
                       (struct goc_dwarf_row){ (uint32_t)entry->number, offset }));
    return CF_PUSH(&dwarf->arena, &dwarf->by_name.rows, (struct goc_dwarf_row){ hash_name(name, class), offset });
}

static enum cf_status index_unit(struct goc_dwarf *dwarf, struct goc_dwarf_unit *unit)
{
    if (unit->indexed)
        return CF_OK;
    unit->indexed = true;
    struct goc_skimmed entry;
    CF_TRY(goc_skim_begin(&dwarf->skimmer, unit->header, &entry));
    while (goc_skim_next(&dwarf->skimmer, &entry))
        CF_TRY(add_entry(dwarf, unit, &entry));
    return CF_OK;
}

/* The units of a package, and rarely of another too. */
static struct goc_dwarf_unit *first_unit(const struct goc_dwarf *dwarf, struct cf_bytes package)
{
    return cf_map_get(&dwarf->packages, cf_hash_bytes(package));
}

static struct cf_bytes package_of(const char *name)
{
    return (struct cf_bytes){ (const uint8_t *)name, goc_package_of(name).length };
}

static enum cf_status index_package(struct goc_dwarf *dwarf, struct cf_bytes package)
{
    for (struct goc_dwarf_unit *unit = first_unit(dwarf, package); unit != NULL; unit = unit->next)
        CF_TRY(index_unit(dwarf, unit));
    return CF_OK;
}

static enum cf_status index_all(struct goc_dwarf *dwarf)
{
    CF_EACH (unit, &dwarf->units) {
        CF_TRY(index_unit(dwarf, unit));
    }
    return CF_OK;
}

static enum cf_status index_home_of(struct goc_dwarf *dwarf, enum goc_entry_class class, const char *name)
{
    if (class == GOC_ENTRY_TYPE)
        return index_package(dwarf, bytes_of(runtime_package));
    if (strchr(name, '%') != NULL) /* an import path is escaped in symbols, but not in the unit's name */
        return index_all(dwarf);
    return index_package(dwarf, package_of(name));
}

bool goc_dwarf_find(struct goc_dwarf *dwarf, enum goc_entry_class class, const char *name, Dwarf_Die *out)
{
    uint32_t key = hash_name(bytes_of(name), class);
    return look_up(dwarf, &dwarf->by_name, key, name, out) ||
           (index_home_of(dwarf, class, name) == CF_OK && look_up(dwarf, &dwarf->by_name, key, name, out));
}

bool goc_dwarf_find_descriptor(struct goc_dwarf *dwarf, uint64_t attribute_value, Dwarf_Die *out)
{
    return attribute_value <= UINT32_MAX &&
           (dwarf->by_descriptor.rows.len > 0 || index_home_of(dwarf, GOC_ENTRY_TYPE, "") == CF_OK) &&
           look_up(dwarf, &dwarf->by_descriptor, (uint32_t)attribute_value, NULL, out);
}

static enum cf_status place_functions(struct goc_dwarf *dwarf, struct goc_dwarf_unit *unit)
{
    unit->functions_placed = true;
    goc_debug_section(&dwarf->sections, GOC_DEBUG_ADDR);
    CF_TRY(index_unit(dwarf, unit));
    CF_EACH (offset, &unit->functions) {
        Dwarf_Die die;
        Dwarf_Addr entry = 0;
        if (dwarf_offdie(dwarf->sections.dwarf, *offset, &die) != NULL && dwarf_lowpc(&die, &entry) == 0)
            CF_TRY(cf_map_put(&dwarf->arena, &dwarf->functions, entry, offset));
    }
    return CF_OK;
}

bool goc_dwarf_covers(struct goc_dwarf *dwarf, Dwarf_Die *die, cf_addr pc)
{
    Dwarf_Half version = 0;
    goc_debug_section(&dwarf->sections, GOC_DEBUG_ADDR);
    if (dwarf_hasattr(die, DW_AT_ranges) && dwarf_cu_info(die->cu, &version, NULL, NULL, NULL, NULL, NULL, NULL) == 0)
        goc_debug_section_to(&dwarf->sections, version >= 5 ? GOC_DEBUG_RNGLISTS : GOC_DEBUG_RANGES,
                             goc_die_uint(die, DW_AT_ranges));
    return dwarf_haspc(die, pc) > 0;
}

/* The offset of the function's entry, if it is in this unit and was not known before. */
static const uint32_t *function_in(struct goc_dwarf *dwarf, struct goc_dwarf_unit *unit, cf_addr entry)
{
    return !unit->functions_placed && place_functions(dwarf, unit) == CF_OK ? cf_map_get(&dwarf->functions, entry)
                                                                            : NULL;
}

/* Most functions are in the unit of their package. Generic ones and closures can be wherever they were used. */
bool goc_dwarf_find_function(struct goc_dwarf *dwarf, const char *name, cf_addr entry, Dwarf_Die *out)
{
    const uint32_t *offset = cf_map_get(&dwarf->functions, entry);
    struct goc_dwarf_unit *home = name != NULL ? first_unit(dwarf, package_of(name)) : NULL;
    for (; offset == NULL && home != NULL; home = home->next)
        offset = function_in(dwarf, home, entry);
    for (size_t i = 0; offset == NULL && i < dwarf->units.len; i++) {
        struct goc_dwarf_unit *unit = &dwarf->units.items[i];
        if (!unit->functions_placed && dwarf_offdie(dwarf->sections.dwarf, unit->header.root, out) != NULL &&
            goc_dwarf_covers(dwarf, out, entry))
            offset = function_in(dwarf, unit, entry);
    }
    return offset != NULL && dwarf_offdie(dwarf->sections.dwarf, *offset, out) != NULL;
}

/* dwarf_getlocation refuses the form that Go uses, so the one operation is read here. */
bool goc_dwarf_read_global(const struct goc_dwarf *dwarf, Dwarf_Die *die, struct goc_skimmed_global *out)
{
    const struct cf_arch *arch = dwarf->arch;
    Dwarf_Attribute attribute;
    Dwarf_Block block;
    Dwarf_Die type;
    if (dwarf_formblock(dwarf_attr(die, DW_AT_location, &attribute), &block) != 0 ||
        block.length != 1U + arch->word_size || block.data[0] != DW_OP_addr)
        return false;
    *out = (struct goc_skimmed_global){
        .name = goc_die_name(die),
        .address = cf_decode_uint(block.data + 1, arch->word_size, arch->big_endian),
        .type = goc_die_ref(die, DW_AT_type, &type) ? (uint32_t)dwarf_dieoffset(&type) : 0,
    };
    return out->name != NULL;
}

static enum cf_status visit_indexed_globals(struct goc_dwarf *dwarf, struct goc_dwarf_unit *unit,
                                            goc_global_visitor *visit, void *context)
{
    CF_TRY(index_unit(dwarf, unit));
    CF_EACH (offset, &unit->globals) {
        Dwarf_Die die;
        struct goc_skimmed_global global;
        if (dwarf_offdie(dwarf->sections.dwarf, *offset, &die) != NULL && goc_dwarf_read_global(dwarf, &die, &global))
            CF_TRY(visit(context, &global));
    }
    return CF_OK;
}

/* `visit` must not skim. */
static enum cf_status visit_last_globals(struct goc_dwarf *dwarf, const struct goc_dwarf_unit *unit,
                                         goc_global_visitor *visit, void *context)
{
    struct goc_skimmed root;
    CF_TRY(goc_skim_begin(&dwarf->skimmer, unit->header, &root));
    for (struct goc_skimmed_global global; goc_skim_last_global(&dwarf->skimmer, &global);)
        CF_TRY(visit(context, &global));
    return CF_OK;
}

static enum cf_status count_global(void *count, const struct goc_skimmed_global *global)
{
    (void)global;
    ++*(size_t *)count;
    return CF_OK;
}

/* Go's linker ends each unit with its variables. The runtime's, which are indexed anyway, show whether that holds. */
static bool globals_come_last(struct goc_dwarf *dwarf)
{
    for (struct goc_dwarf_unit *unit = first_unit(dwarf, bytes_of(runtime_package)); unit != NULL; unit = unit->next) {
        size_t count = 0;
        if (index_unit(dwarf, unit) == CF_OK && visit_last_globals(dwarf, unit, count_global, &count) == CF_OK &&
            count > 0)
            return count == unit->globals.len;
    }
    return false;
}

enum cf_status goc_dwarf_visit_globals(struct goc_dwarf *dwarf, bool (*wanted)(const char *package),
                                       goc_global_visitor *visit, void *context)
{
    bool come_last = globals_come_last(dwarf);
    CF_EACH (unit, &dwarf->units) {
        if (!wanted(unit->package))
            continue;
        bool may_hold_types = strcmp(unit->package, runtime_package) == 0; /* which follow the variables */
        CF_TRY(come_last && !may_hold_types ? visit_last_globals(dwarf, unit, visit, context)
                                            : visit_indexed_globals(dwarf, unit, visit, context));
    }
    return CF_OK;
}

/* NULL unless the unit is Go's. Go writes names in place, but dwz moves them. */
static const char *go_package(struct goc_dwarf *dwarf, struct goc_unit_header header, const struct goc_skimmed *root)
{
    if (root->name.data != NULL && root->number != 0)
        return root->number == DW_LANG_Go ? (const char *)root->name.data : NULL;
    Dwarf_Die die;
    if (dwarf_offdie(dwarf->sections.dwarf, header.root, &die) == NULL ||
        goc_die_uint(&die, DW_AT_language) != DW_LANG_Go)
        return NULL;
    goc_debug_section(&dwarf->sections, GOC_DEBUG_STR);
    return goc_die_name(&die);
}

static enum cf_status list_units(struct goc_dwarf *dwarf)
{
    dwarf->skimmer = goc_skimmer_of(&dwarf->sections, dwarf->arch->big_endian);
    for (struct goc_unit_header header = { 0 }; goc_skim_header(&dwarf->skimmer, header.end, &header);) {
        struct goc_skimmed root;
        CF_TRY(goc_skim_begin(&dwarf->skimmer, header, &root));
        const char *package = go_package(dwarf, header, &root);
        if (package != NULL)
            CF_TRY(CF_PUSH(&dwarf->arena, &dwarf->units, (struct goc_dwarf_unit){ header, package }));
    }
    for (size_t i = dwarf->units.len; i-- > 0;) {
        struct goc_dwarf_unit *unit = &dwarf->units.items[i];
        unit->next = first_unit(dwarf, bytes_of(unit->package));
        CF_TRY(cf_map_put(&dwarf->arena, &dwarf->packages, cf_hash_bytes(bytes_of(unit->package)), unit));
    }
    return first_unit(dwarf, bytes_of(runtime_package)) != NULL ? CF_OK : CF_NOT_FOUND;
}

enum cf_status goc_dwarf_open(const struct cf_image *image, struct goc_dwarf **out)
{
    struct goc_dwarf *dwarf = calloc(1, sizeof *dwarf);
    if (dwarf == NULL)
        return CF_NO_MEMORY;
    dwarf->arch = image->arch;
    enum cf_status status = goc_debug_sections_init(&dwarf->sections, image, (struct goc_debug_needs){ 0 });
    if (status == CF_OK)
        status = list_units(dwarf);
    if (status != CF_OK) {
        goc_dwarf_close(dwarf);
        return status;
    }
    *out = dwarf;
    return CF_OK;
}

void goc_dwarf_close(struct goc_dwarf *dwarf)
{
    if (dwarf == NULL)
        return;
    goc_debug_sections_fini(&dwarf->sections);
    cf_arena_fini(&dwarf->arena);
    free(dwarf);
}
