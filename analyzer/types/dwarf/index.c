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

static uint64_t hash_name(const char *name, enum goc_entry_class class)
{
    size_t left = strlen(name);
    uint64_t hash = class;
    for (; left >= sizeof hash; left -= sizeof hash, name += sizeof hash)
        hash = cf_hash_mix(hash, cf_decode_uint((const uint8_t *)name, sizeof hash, false));
    return cf_hash_mix(hash, cf_decode_uint((const uint8_t *)name, left, false));
}

static struct goc_dwarf_entry *match(struct goc_dwarf_entry *entry, enum goc_entry_class class, const char *name)
{
    while (entry != NULL && (entry->class != class || strcmp(entry->name, name) != 0))
        entry = entry->same_hash;
    return entry;
}

static enum cf_status add_entry(struct goc_dwarf *dwarf, enum goc_entry_class class, Dwarf_Die *die)
{
    const char *name = goc_die_name(die);
    if (name == NULL)
        return CF_OK;
    struct goc_dwarf_entry *entry = CF_NEW(&dwarf->arena, struct goc_dwarf_entry, 1);
    if (entry == NULL)
        return CF_NO_MEMORY;
    uint64_t hash = hash_name(name, class);
    *entry = (struct goc_dwarf_entry){ name, dwarf_dieoffset(die), class, cf_map_get(&dwarf->by_name, hash) };
    CF_TRY(CF_PUSH(&dwarf->arena, &dwarf->entries[class].all, entry));
    return cf_map_put(&dwarf->arena, &dwarf->by_name, hash, entry);
}

static enum cf_status index_die(struct goc_dwarf *dwarf, struct goc_dwarf_unit *unit, Dwarf_Die *die)
{
    switch (dwarf_tag(die)) {
    case DW_TAG_subprogram:
        return CF_PUSH(&dwarf->arena, &unit->functions, dwarf_dieoffset(die));
    case DW_TAG_variable:
        return add_entry(dwarf, GOC_ENTRY_GLOBAL, die);
    case DW_TAG_constant:
        return add_entry(dwarf, GOC_ENTRY_CONSTANT, die);
    case DW_TAG_typedef: /* one without a kind only repeats the name of the type that it refers to */
        return dwarf_hasattr(die, GOC_AT_KIND) ? add_entry(dwarf, GOC_ENTRY_TYPE, die) : CF_OK;
    default:
        return add_entry(dwarf, GOC_ENTRY_TYPE, die);
    }
}

static enum cf_status index_unit(struct goc_dwarf *dwarf, struct goc_dwarf_unit *unit)
{
    if (unit->indexed)
        return CF_OK;
    unit->indexed = true;
    Dwarf_Die die;
    for (int end = dwarf_child(&unit->die, &die); end == 0; end = dwarf_siblingof(&die, &die))
        CF_TRY(index_die(dwarf, unit, &die));
    return CF_OK;
}

static enum cf_status index_package(struct goc_dwarf *dwarf, const char *package, size_t length)
{
    CF_EACH (unit, &dwarf->units) {
        if (!unit->indexed && strncmp(unit->package, package, length) == 0 && unit->package[length] == '\0')
            CF_TRY(index_unit(dwarf, unit));
    }
    return CF_OK;
}

enum cf_status goc_dwarf_index_all(struct goc_dwarf *dwarf)
{
    CF_EACH (unit, &dwarf->units) {
        CF_TRY(index_unit(dwarf, unit));
    }
    return CF_OK;
}

static enum cf_status index_home_of(struct goc_dwarf *dwarf, enum goc_entry_class class, const char *name)
{
    if (class == GOC_ENTRY_TYPE)
        return index_package(dwarf, runtime_package, strlen(runtime_package));
    if (strchr(name, '%') != NULL) /* an import path is escaped in symbols, but not in the unit's name */
        return goc_dwarf_index_all(dwarf);
    const char *dot = strchr(cf_base_name(name), '.');
    return dot == NULL ? CF_OK : index_package(dwarf, name, (size_t)(dot - name));
}

bool goc_dwarf_find(struct goc_dwarf *dwarf, enum goc_entry_class class, const char *name, Dwarf_Die *out)
{
    uint64_t hash = hash_name(name, class);
    const struct goc_dwarf_entry *entry = match(cf_map_get(&dwarf->by_name, hash), class, name);
    if (entry == NULL && index_home_of(dwarf, class, name) == CF_OK)
        entry = match(cf_map_get(&dwarf->by_name, hash), class, name);
    return entry != NULL && dwarf_offdie(dwarf->sections.dwarf, entry->offset, out) != NULL;
}

bool goc_dwarf_find_descriptor(struct goc_dwarf *dwarf, uint64_t attribute_value, Dwarf_Die *out)
{
    if (dwarf->types_placed == 0 && index_home_of(dwarf, GOC_ENTRY_TYPE, "") != CF_OK)
        return false;
    const struct goc_dwarf_entries *types = &dwarf->entries[GOC_ENTRY_TYPE];
    const struct goc_dwarf_entry *found = cf_map_get(&dwarf->by_descriptor, attribute_value);
    while (found == NULL && dwarf->types_placed < types->all.len) {
        const struct goc_dwarf_entry *entry = types->all.items[dwarf->types_placed++];
        Dwarf_Die die;
        uint64_t value = dwarf_offdie(dwarf->sections.dwarf, entry->offset, &die) ? goc_die_descriptor(&die) : 0;
        if (value == 0 || cf_map_get(&dwarf->by_descriptor, value) != NULL)
            continue;
        if (cf_map_put(&dwarf->arena, &dwarf->by_descriptor, value, entry) != CF_OK)
            return false;
        if (value == attribute_value)
            found = entry;
    }
    return found != NULL && dwarf_offdie(dwarf->sections.dwarf, found->offset, out) != NULL;
}

static enum cf_status place_functions(struct goc_dwarf *dwarf, struct goc_dwarf_unit *unit)
{
    unit->functions_placed = true;
    CF_TRY(index_unit(dwarf, unit));
    CF_EACH (offset, &unit->functions) {
        Dwarf_Die die;
        Dwarf_Addr entry = 0;
        if (dwarf_offdie(dwarf->sections.dwarf, *offset, &die) != NULL && dwarf_lowpc(&die, &entry) == 0)
            CF_TRY(cf_map_put(&dwarf->arena, &dwarf->functions, entry, offset));
    }
    return CF_OK;
}

bool goc_dwarf_find_function(struct goc_dwarf *dwarf, cf_addr entry, Dwarf_Die *out)
{
    goc_debug_section(&dwarf->sections, GOC_DEBUG_RANGES);
    goc_debug_section(&dwarf->sections, GOC_DEBUG_RNGLISTS);
    const Dwarf_Off *offset = cf_map_get(&dwarf->functions, entry);
    for (size_t i = 0; offset == NULL && i < dwarf->units.len; i++) {
        struct goc_dwarf_unit *unit = &dwarf->units.items[i];
        if (!unit->functions_placed && dwarf_haspc(&unit->die, entry) > 0 && place_functions(dwarf, unit) == CF_OK)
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

enum cf_status goc_dwarf_open(const struct cf_elf *elf, struct goc_dwarf **out)
{
    struct goc_dwarf *dwarf = calloc(1, sizeof *dwarf);
    if (dwarf == NULL)
        return CF_NO_MEMORY;
    dwarf->arch = elf->arch;
    enum cf_status status = goc_debug_sections_init(&dwarf->sections, elf);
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
