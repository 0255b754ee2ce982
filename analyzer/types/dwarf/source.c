#include "analyzer/types/dwarf/source.h"

enum {
    KIND_MASK = 31,
    MAX_ALIASES = 8
};

static enum goc_kind kind_of(Dwarf_Die *die)
{
    uint64_t kind = goc_die_uint(die, GOC_AT_KIND) & KIND_MASK;
    if (kind != GOC_KIND_INVALID && kind <= GOC_KIND_UNSAFE_POINTER)
        return (enum goc_kind)kind;
    /* Types that the linker makes up have no kind. */
    switch (dwarf_tag(die)) {
    case DW_TAG_pointer_type:
        return dwarf_hasattr(die, DW_AT_type) ? GOC_KIND_POINTER : GOC_KIND_UNSAFE_POINTER;
    case DW_TAG_structure_type:
        return GOC_KIND_STRUCT;
    case DW_TAG_array_type:
        return GOC_KIND_ARRAY;
    default:
        return GOC_KIND_INVALID;
    }
}

static uint64_t size_of(Dwarf_Die *die, enum goc_kind kind, uint64_t word)
{
    switch (kind) {
    case GOC_KIND_CHAN:
    case GOC_KIND_FUNC:
    case GOC_KIND_MAP:
    case GOC_KIND_POINTER:
    case GOC_KIND_UNSAFE_POINTER:
        return word;
    case GOC_KIND_INTERFACE:
        return 2 * word;
    default:
        return goc_die_uint(die, DW_AT_byte_size);
    }
}

/* The attribute counts from the module's first descriptor, except that of uintptr up to Go 1.22. */
static cf_addr descriptor_address(const struct goc_module *module, uint64_t value)
{
    if (value == 0)
        return 0;
    if (value < module->types.end - module->types.start)
        return module->types.start + value;
    return goc_range_has(module->types, value + module->bias) ? value + module->bias : 0;
}

static void place_types(struct goc_dwarf_source *source)
{
    if (source->module->types.end == 0)
        return;
    CF_EACH (type, &source->unplaced) {
        Dwarf_Die die;
        if (dwarf_offdie(source->dwarf->sections.dwarf, (*type)->lazy->handle, &die) != NULL)
            (*type)->descriptor = descriptor_address(source->module, goc_die_descriptor(&die));
    }
    source->unplaced.len = 0;
}

static void load_fields(struct goc_dwarf_source *source, const struct goc_type *type, struct goc_type_parts *parts,
                        Dwarf_Die *die)
{
    CF_VEC(struct goc_field) fields = { 0 };
    Dwarf_Die member;
    for (int end = dwarf_child(die, &member); end == 0; end = dwarf_siblingof(&member, &member)) {
        struct goc_field field = {
            .name = goc_die_name(&member),
            .offset = goc_die_uint(&member, DW_AT_data_member_location),
            .type = goc_dwarf_type_at(source, &member, DW_AT_type),
            .embedded = goc_die_flag(&member, GOC_AT_EMBEDDED),
        };
        if (field.name == NULL || !cf_fits(field.offset, field.type->size, type->size))
            continue;
        if (CF_PUSH(&source->arena, &fields, field) != CF_OK)
            break;
    }
    parts->fields = fields.items;
    parts->field_count = fields.len;
}

static void load_array(struct goc_dwarf_source *source, const struct goc_type *type, struct goc_type_parts *parts,
                       Dwarf_Die *die)
{
    Dwarf_Die range;
    parts->elem = goc_dwarf_type_at(source, die, DW_AT_type);
    if (dwarf_child(die, &range) == 0)
        parts->length = goc_die_uint(&range, DW_AT_count);
    if (parts->elem->size != 0)
        parts->length = CF_MIN(parts->length, type->size / parts->elem->size);
}

/* The type of a field, with all pointers taken off. */
static const struct goc_type *behind_field(const struct goc_type *type, const char *name)
{
    const struct goc_type_parts *parts = goc_type_parts(type);
    for (size_t i = 0; i < parts->field_count; i++) {
        if (strcmp(parts->fields[i].name, name) != 0)
            continue;
        type = parts->fields[i].type;
        for (int stars = 0; stars < MAX_ALIASES && type->kind == GOC_KIND_POINTER; stars++)
            type = goc_type_parts(type)->elem;
        return type;
    }
    return &goc_unknown_type;
}

/* For each map, the linker makes up a copy of the runtime's header whose pointers are typed. */
static void load_map(struct goc_dwarf_source *source, struct goc_type_parts *parts, Dwarf_Die *die)
{
    parts->key = goc_dwarf_type_at(source, die, GOC_AT_KEY);
    parts->elem = goc_dwarf_type_at(source, die, GOC_AT_ELEM);
    Dwarf_Die pointer;
    if (!goc_die_ref(die, DW_AT_type, &pointer))
        return;
    const struct goc_type *header = goc_dwarf_type_at(source, &pointer, DW_AT_type);
    if (header->kind != GOC_KIND_STRUCT)
        return;
    const struct goc_type *group = behind_field(header, "buckets");
    if (group->kind != GOC_KIND_STRUCT)
        group = behind_field(behind_field(behind_field(header, "dirPtr"), "groups"), "data");
    parts->group = group->kind == GOC_KIND_STRUCT ? group : NULL;
}

static void load_parts(const struct goc_type *type, struct goc_type_parts *parts)
{
    struct goc_dwarf_source *source = type->lazy->owner;
    Dwarf_Die die;
    if (dwarf_offdie(source->dwarf->sections.dwarf, type->lazy->handle, &die) == NULL)
        return;
    switch (type->kind) {
    case GOC_KIND_STRUCT:
        load_fields(source, type, parts, &die);
        break;
    case GOC_KIND_ARRAY:
        load_array(source, type, parts, &die);
        break;
    case GOC_KIND_POINTER:
        parts->elem = goc_dwarf_type_at(source, &die, DW_AT_type);
        break;
    case GOC_KIND_MAP:
        load_map(source, parts, &die);
        break;
    case GOC_KIND_CHAN:
    case GOC_KIND_SLICE:
        parts->elem = goc_dwarf_type_at(source, &die, GOC_AT_ELEM);
        break;
    case GOC_KIND_INTERFACE:
        parts->has_methods = strcmp(goc_dwarf_type_at(source, &die, DW_AT_type)->name, "runtime.iface") == 0;
        break;
    default:
        break;
    }
}

static const struct goc_type *type_of_die(struct goc_dwarf_source *source, Dwarf_Die die)
{
    for (int i = 0; dwarf_tag(&die) == DW_TAG_typedef && !dwarf_hasattr(&die, GOC_AT_KIND); i++) {
        if (i == MAX_ALIASES || !goc_die_ref(&die, DW_AT_type, &die))
            return NULL;
    }
    Dwarf_Off offset = dwarf_dieoffset(&die);
    struct goc_type *type = cf_map_get(&source->types, offset);
    if (type != NULL)
        return type;
    const char *name = goc_die_name(&die);
    type = name != NULL ? CF_NEW(&source->arena, struct goc_type, 1) : NULL;
    struct goc_lazy_parts *lazy = type != NULL ? CF_NEW(&source->arena, struct goc_lazy_parts, 1) : NULL;
    if (lazy == NULL)
        return NULL;
    *lazy = (struct goc_lazy_parts){ load_parts, source, offset };
    *type = (struct goc_type){
        .name = name,
        .kind = kind_of(&die),
        .source = GOC_SOURCE_DWARF,
        .descriptor = descriptor_address(source->module, goc_die_descriptor(&die)),
        .lazy = lazy,
    };
    type->size = size_of(&die, type->kind, source->dwarf->arch->word_size);
    if (source->module->types.end == 0 && CF_PUSH(&source->arena, &source->unplaced, type) != CF_OK)
        return NULL;
    return cf_map_put(&source->arena, &source->types, offset, type) == CF_OK ? type : NULL;
}

const struct goc_type *goc_dwarf_type_at(struct goc_dwarf_source *source, Dwarf_Die *die, unsigned attribute)
{
    Dwarf_Die target;
    const struct goc_type *type = goc_die_ref(die, attribute, &target) ? type_of_die(source, target) : NULL;
    return type != NULL ? type : &goc_unknown_type;
}

static const struct goc_type *type_named(void *self, const char *name)
{
    struct goc_dwarf_source *source = self;
    Dwarf_Die die;
    place_types(source);
    return goc_dwarf_find(source->dwarf, GOC_ENTRY_TYPE, name, &die) ? type_of_die(source, die) : NULL;
}

static const struct goc_type *type_of_descriptor(void *self, cf_addr descriptor)
{
    struct goc_dwarf_source *source = self;
    const struct goc_module *module = source->module;
    Dwarf_Die die;
    place_types(source);
    if (!goc_range_has(module->types, descriptor))
        return NULL;
    if (goc_dwarf_find_descriptor(source->dwarf, descriptor - module->types.start, &die))
        return type_of_die(source, die);
    const struct goc_type *uintptr = type_named(source, "uintptr");
    return uintptr != NULL && uintptr->descriptor == descriptor ? uintptr : NULL;
}

static enum cf_status constant_named(void *self, const char *name, int64_t *out)
{
    struct goc_dwarf_source *source = self;
    Dwarf_Die die;
    Dwarf_Attribute attribute;
    Dwarf_Sword value = 0;
    if (!goc_dwarf_find(source->dwarf, GOC_ENTRY_CONSTANT, name, &die) ||
        dwarf_formsdata(dwarf_attr(&die, DW_AT_const_value, &attribute), &value) != 0)
        return CF_NOT_FOUND;
    *out = value;
    return CF_OK;
}

/* Most globals share their type with many others. */
static const struct goc_type *type_at_offset(struct goc_dwarf_source *source, uint32_t offset)
{
    const struct goc_type *type = cf_map_get(&source->types, offset);
    Dwarf_Die die;
    if (type != NULL || offset == 0 || dwarf_offdie(source->dwarf->sections.dwarf, offset, &die) == NULL)
        return type;
    type = type_of_die(source, die);
    return type != NULL && cf_map_put(&source->arena, &source->types, offset, type) == CF_OK ? type : NULL;
}

static struct goc_global place_global(struct goc_dwarf_source *source, const struct goc_skimmed_global *global)
{
    const struct goc_type *type = type_at_offset(source, global->type);
    return (struct goc_global){ global->name, global->address + source->module->bias,
                                type != NULL && type->kind != GOC_KIND_INVALID ? type : NULL };
}

static enum cf_status global_named(void *self, const char *name, struct goc_global *out)
{
    struct goc_dwarf_source *source = self;
    Dwarf_Die die;
    struct goc_skimmed_global global;
    place_types(source);
    if (!goc_dwarf_find(source->dwarf, GOC_ENTRY_GLOBAL, name, &die) ||
        !goc_dwarf_read_global(source->dwarf, &die, &global) || global.address == 0)
        return CF_NOT_FOUND;
    *out = place_global(source, &global);
    return CF_OK;
}

struct listing {
    struct goc_dwarf_source *source;
    struct cf_arena *arena;
    struct goc_global_list *list;
};

static enum cf_status list_global(void *context, const struct goc_skimmed_global *global)
{
    struct listing *listing = context;
    return global->address != 0 ? CF_PUSH(listing->arena, &listing->list->all, place_global(listing->source, global))
                                : CF_OK;
}

static enum cf_status list_globals(void *self, bool (*wanted)(const char *package), struct cf_arena *arena,
                                   struct goc_global_list *list)
{
    struct listing listing = { self, arena, list };
    return goc_dwarf_visit_globals(listing.source->dwarf, wanted, list_global, &listing);
}

static void close_source(void *self)
{
    struct goc_dwarf_source *source = self;
    cf_arena_fini(&source->arena);
    free(source);
}

static const struct goc_module *module_of(const void *self)
{
    const struct goc_dwarf_source *source = self;
    return source->module;
}

static const char *package_at(const void *self, size_t index)
{
    const struct goc_dwarf_source *source = self;
    return index < source->dwarf->units.len ? source->dwarf->units.items[index].package : NULL;
}

static const struct goc_type_source operations = {
    type_named, type_of_descriptor, constant_named, global_named, list_globals, close_source, module_of, package_at,
};

enum cf_status goc_add_dwarf_source(struct goc_types *types, struct goc_dwarf *dwarf, const struct goc_module *module)
{
    struct goc_dwarf_source *source = calloc(1, sizeof *source);
    if (source == NULL)
        return CF_NO_MEMORY;
    source->dwarf = dwarf;
    source->module = module;
    return goc_types_add_source(types, &operations, source);
}

struct goc_dwarf_source *goc_dwarf_source_of(const struct goc_types *types, const struct goc_module *module)
{
    return goc_types_source_of(types, &operations, module);
}
