#include "analyzer/types/dwarf/index.h"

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

static uint32_t hash_name(const char *name, enum goc_entry_class class)
{
    size_t left = strlen(name);
    uint64_t hash = class;
    for (; left >= sizeof hash; left -= sizeof hash, name += sizeof hash)
        hash = cf_hash_mix(hash, cf_decode_uint((const uint8_t *)name, sizeof hash, false));
    return (uint32_t)cf_hash_mix(hash, cf_decode_uint((const uint8_t *)name, left, false));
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
        uint32_t *slots = CF_NEW(arena, uint32_t, count);
        if (slots == NULL)
            return false;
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
    uint32_t offset = (uint32_t)entry->offset;
    if (entry->tag == DW_TAG_subprogram)
        return CF_PUSH(&dwarf->arena, &unit->functions, offset);
    /* A typedef without a kind only repeats the name of the type that it refers to. */
    if (entry->tag == DW_TAG_typedef && !entry->has_kind)
        return CF_OK;
    enum goc_entry_class class = entry->tag == DW_TAG_variable   ? GOC_ENTRY_GLOBAL
                                 : entry->tag == DW_TAG_constant ? GOC_ENTRY_CONSTANT
                                                                 : GOC_ENTRY_TYPE;
    Dwarf_Die die;
    const char *name = entry->name;
    if (name == NULL && dwarf_offdie(dwarf->sections.dwarf, offset, &die) != NULL)
        name = goc_die_name(&die);
    if (name == NULL)
        return CF_OK;
    if (class == GOC_ENTRY_GLOBAL)
        CF_TRY(CF_PUSH(&dwarf->arena, &unit->globals, offset));
    if (entry->descriptor != 0 && entry->descriptor <= UINT32_MAX)
        CF_TRY(CF_PUSH(&dwarf->arena, &dwarf->by_descriptor.rows,
                       (struct goc_dwarf_row){ (uint32_t)entry->descriptor, offset }));
    return CF_PUSH(&dwarf->arena, &dwarf->by_name.rows, (struct goc_dwarf_row){ hash_name(name, class), offset });
}

enum cf_status goc_dwarf_index_unit(struct goc_dwarf *dwarf, struct goc_dwarf_unit *unit)
{
    if (unit->indexed)
        return CF_OK;
    unit->indexed = true;
    CF_TRY(goc_skim_begin(&dwarf->skimmer, &dwarf->sections, &unit->die, dwarf->arch->big_endian));
    for (struct goc_skimmed entry; goc_skim_next(&dwarf->skimmer, &entry);)
        CF_TRY(add_entry(dwarf, unit, &entry));
    return CF_OK;
}

static size_t package_length(const char *name)
{
    const char *dot = strchr(cf_base_name(name), '.');
    return dot != NULL ? (size_t)(dot - name) : 0;
}

static bool is_of_package(const struct goc_dwarf_unit *unit, const char *package, size_t length)
{
    return strncmp(unit->package, package, length) == 0 && unit->package[length] == '\0';
}

static enum cf_status index_package(struct goc_dwarf *dwarf, const char *package, size_t length)
{
    CF_EACH (unit, &dwarf->units) {
        if (!unit->indexed && is_of_package(unit, package, length))
            CF_TRY(goc_dwarf_index_unit(dwarf, unit));
    }
    return CF_OK;
}

static enum cf_status index_all(struct goc_dwarf *dwarf)
{
    CF_EACH (unit, &dwarf->units) {
        CF_TRY(goc_dwarf_index_unit(dwarf, unit));
    }
    return CF_OK;
}

static enum cf_status index_home_of(struct goc_dwarf *dwarf, enum goc_entry_class class, const char *name)
{
    if (class == GOC_ENTRY_TYPE)
        return index_package(dwarf, runtime_package, strlen(runtime_package));
    if (strchr(name, '%') != NULL) /* an import path is escaped in symbols, but not in the unit's name */
        return index_all(dwarf);
    return index_package(dwarf, name, package_length(name));
}

bool goc_dwarf_find(struct goc_dwarf *dwarf, enum goc_entry_class class, const char *name, Dwarf_Die *out)
{
    uint32_t key = hash_name(name, class);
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
    CF_TRY(goc_dwarf_index_unit(dwarf, unit));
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
    if (dwarf_hasattr(die, DW_AT_ranges) && dwarf_cu_info(die->cu, &version, NULL, NULL, NULL, NULL, NULL, NULL) == 0)
        goc_debug_section_to(&dwarf->sections, version >= 5 ? GOC_DEBUG_RNGLISTS : GOC_DEBUG_RANGES,
                             goc_die_uint(die, DW_AT_ranges));
    return dwarf_haspc(die, pc) > 0;
}

/* Most functions are in the unit of their package. Generic ones and closures can be wherever they were used. */
bool goc_dwarf_find_function(struct goc_dwarf *dwarf, const char *name, cf_addr entry, Dwarf_Die *out)
{
    const uint32_t *offset = cf_map_get(&dwarf->functions, entry);
    size_t length = name != NULL ? package_length(name) : 0;
    for (size_t i = 0; offset == NULL && i < 2 * dwarf->units.len; i++) {
        struct goc_dwarf_unit *unit = &dwarf->units.items[i % dwarf->units.len];
        bool candidate =
            !unit->functions_placed && (i < dwarf->units.len ? length > 0 && is_of_package(unit, name, length)
                                                             : goc_dwarf_covers(dwarf, &unit->die, entry));
        if (candidate && place_functions(dwarf, unit) == CF_OK)
            offset = cf_map_get(&dwarf->functions, entry);
    }
    return offset != NULL && dwarf_offdie(dwarf->sections.dwarf, *offset, out) != NULL;
}

static enum cf_status list_units(struct goc_dwarf *dwarf)
{
    bool has_runtime = false;
    Dwarf_CU *cu = NULL;
    Dwarf_Die die;
    while (dwarf_get_units(dwarf->sections.dwarf, cu, &cu, NULL, NULL, &die, NULL) == 0) {
        Dwarf_Attribute name;
        if (die.cu == NULL || goc_die_uint(&die, DW_AT_language) != DW_LANG_Go || !dwarf_attr(&die, DW_AT_name, &name))
            continue;
        if (dwarf_whatform(&name) != DW_FORM_string) /* Go writes names in place, but dwz moves them */
            goc_debug_section(&dwarf->sections, GOC_DEBUG_STR);
        const char *package = dwarf_formstring(&name);
        if (package == NULL)
            continue;
        has_runtime = has_runtime || strcmp(package, runtime_package) == 0;
        CF_TRY(CF_PUSH(&dwarf->arena, &dwarf->units, (struct goc_dwarf_unit){ .die = die, .package = package }));
    }
    return has_runtime ? CF_OK : CF_NOT_FOUND;
}

enum cf_status goc_dwarf_open(const struct cf_image *image, struct goc_dwarf **out)
{
    struct goc_dwarf *dwarf = calloc(1, sizeof *dwarf);
    if (dwarf == NULL)
        return CF_NO_MEMORY;
    dwarf->arch = image->arch;
    enum cf_status status = goc_debug_sections_init(&dwarf->sections, image);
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
