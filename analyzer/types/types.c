#include "analyzer/types/dwarf/source.h"
#include "analyzer/types/fallback.h"

struct link {
    const struct goc_type_source *source;
    void *self;
};

struct listing {
    const struct goc_global *globals;
    size_t count;
    bool made;
};

struct goc_types {
    CF_VEC(struct link) chain;
    struct goc_dwarf_source **dwarf; /* by module */
    struct goc_descriptor_source *descriptors;
    const struct goc_program *program;
    struct cf_map by_descriptor;
    struct listing all_globals;
    struct listing main_globals;
    struct cf_arena arena;
};

const struct goc_type goc_unknown_type = { .name = "?" };

enum cf_status goc_types_add_source(struct goc_types *types, const struct goc_type_source *source, void *self)
{
    enum cf_status status = CF_PUSH(&types->arena, &types->chain, (struct link){ source, self });
    if (status != CF_OK && source->close != NULL)
        source->close(self);
    return status;
}

static enum cf_status add_dwarf_sources(struct goc_types *types, struct goc_dwarf *const *dwarf)
{
    size_t count = types->program->modules.len;
    types->dwarf = CF_NEW(&types->arena, struct goc_dwarf_source *, count + 1);
    if (types->dwarf == NULL)
        return CF_NO_MEMORY;
    for (size_t i = 0; dwarf != NULL && i < count; i++) {
        if (dwarf[i] == NULL)
            continue;
        CF_TRY(goc_dwarf_source_open(dwarf[i], &types->program->modules.items[i], &types->dwarf[i]));
        CF_TRY(goc_types_add_source(types, &goc_dwarf_type_source, types->dwarf[i]));
    }
    return CF_OK;
}

enum cf_status goc_types_open(const struct goc_program *program, const struct cf_mem *mem, const struct cf_abi *abi,
                              struct goc_dwarf *const *dwarf, struct goc_types **out)
{
    (void)abi;
    struct goc_types *types = calloc(1, sizeof *types);
    if (types == NULL)
        return CF_NO_MEMORY;
    types->program = program;
    enum cf_status status = add_dwarf_sources(types, dwarf);
    if (status == CF_OK)
        status = goc_add_descriptor_source(types, program, mem, &types->descriptors);
    if (status == CF_OK && !goc_types_have_dwarf(types))
        status = goc_add_table_source(types, program, mem);
    if (status != CF_OK) {
        goc_types_close(types);
        return status;
    }
    *out = types;
    return CF_OK;
}

void goc_types_close(struct goc_types *types)
{
    if (types == NULL)
        return;
    CF_EACH (link, &types->chain) {
        if (link->source->close != NULL)
            link->source->close(link->self);
    }
    cf_arena_fini(&types->arena);
    free(types);
}

bool goc_types_have_dwarf(const struct goc_types *types)
{
    return types->dwarf[0] != NULL;
}

struct goc_dwarf_source *goc_dwarf_source_of(const struct goc_types *types, const struct goc_module *module)
{
    return module == NULL ? NULL : types->dwarf[module - types->program->modules.items];
}

const char *goc_package_at(const struct goc_types *types, size_t index)
{
    const struct goc_dwarf *dwarf = types->dwarf[0] != NULL ? types->dwarf[0]->dwarf : NULL;
    return dwarf != NULL && index < dwarf->units.len ? dwarf->units.items[index].package : NULL;
}

const struct goc_type *goc_type_named(struct goc_types *types, const char *name)
{
    CF_EACH (link, &types->chain) {
        const struct goc_type *type = link->source->type_named ? link->source->type_named(link->self, name) : NULL;
        if (type != NULL)
            return type;
    }
    return NULL;
}

const struct goc_type *goc_type_of_descriptor(struct goc_types *types, cf_addr descriptor)
{
    const struct goc_type *type = cf_map_get(&types->by_descriptor, descriptor);
    if (type != NULL || descriptor == 0)
        return type;
    CF_EACH (link, &types->chain) {
        type = link->source->type_of_descriptor ? link->source->type_of_descriptor(link->self, descriptor) : NULL;
        if (type != NULL)
            return cf_map_put(&types->arena, &types->by_descriptor, descriptor, type) == CF_OK ? type : NULL;
    }
    return NULL;
}

const char *goc_type_spelling(struct goc_types *types, const struct goc_type *type)
{
    const char *spelling = types->descriptors ? goc_descriptor_spelling(types->descriptors, type->descriptor) : NULL;
    return spelling != NULL ? spelling : type->name;
}

bool goc_type_has_method(struct goc_types *types, const struct goc_type *type, const char *name)
{
    return types->descriptors != NULL && goc_descriptor_has_method(types->descriptors, type->descriptor, name);
}

enum cf_status goc_constant_named(struct goc_types *types, const char *name, int64_t *out)
{
    CF_EACH (link, &types->chain) {
        if (link->source->constant_named == NULL)
            continue;
        enum cf_status status = link->source->constant_named(link->self, name, out);
        if (status != CF_NOT_FOUND)
            return status;
    }
    return CF_NOT_FOUND;
}

enum cf_status goc_global_named(struct goc_types *types, const char *name, struct goc_global *out)
{
    CF_EACH (link, &types->chain) {
        if (link->source->global_named == NULL)
            continue;
        enum cf_status status = link->source->global_named(link->self, name, out);
        if (status != CF_NOT_FOUND)
            return status;
    }
    return CF_NOT_FOUND;
}

static uint64_t global_size(const struct goc_global *global)
{
    return global->type != NULL ? global->type->size : 1;
}

/* Empty variables share their address with a neighbour, which must come last to be found by address. */
static int compare_globals(const void *left, const void *right)
{
    const struct goc_global *a = left;
    const struct goc_global *b = right;
    if (a->addr != b->addr)
        return CF_ORDER(a->addr, b->addr);
    if (global_size(a) != global_size(b))
        return CF_ORDER(global_size(a), global_size(b));
    return strcmp(a->name, b->name);
}

enum cf_status goc_globals_of(struct goc_types *types, bool (*wanted)(const char *package), struct cf_arena *arena,
                              const struct goc_global **out, size_t *count)
{
    struct goc_global_list list = { 0 };
    CF_EACH (link, &types->chain) {
        if (link->source->list_globals != NULL)
            CF_TRY(link->source->list_globals(link->self, wanted, arena, &list));
    }
    CF_SORT(&list.all, compare_globals);
    *out = list.all.items;
    *count = list.all.len;
    return CF_OK;
}

static enum cf_status make_listing(struct goc_types *types, bool (*wanted)(const char *package),
                                   struct listing *listing)
{
    if (!listing->made)
        CF_TRY(goc_globals_of(types, wanted, &types->arena, &listing->globals, &listing->count));
    listing->made = true;
    return CF_OK;
}

static bool is_any_package(const char *package)
{
    (void)package;
    return true;
}

static bool is_main_package(const char *package)
{
    return strcmp(package, "main") == 0;
}

enum cf_status goc_globals(struct goc_types *types, const struct goc_global **out, size_t *count)
{
    CF_TRY(make_listing(types, is_any_package, &types->all_globals));
    *out = types->all_globals.globals;
    *count = types->all_globals.count;
    return CF_OK;
}

static enum cf_status find_global_at(const struct listing *listing, cf_addr addr, struct goc_global *out)
{
    const struct goc_global *globals = listing->globals;
    size_t low = 0;
    for (size_t high = listing->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (globals[middle].addr <= addr)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0 || addr - globals[low - 1].addr >= global_size(&globals[low - 1]))
        return CF_NOT_FOUND;
    *out = globals[low - 1];
    return CF_OK;
}

static bool is_in_data(const struct goc_program *program, cf_addr addr)
{
    CF_EACH (module, &program->modules) {
        if (goc_range_has(module->data, addr) || goc_range_has(module->bss, addr) ||
            goc_range_has(module->noptr_data, addr) || goc_range_has(module->noptr_bss, addr))
            return true;
    }
    return false;
}

/* Listing all globals reads all of the DWARF, so the likeliest package is tried first. */
enum cf_status goc_global_at(struct goc_types *types, cf_addr addr, struct goc_global *out)
{
    if (!is_in_data(types->program, addr))
        return CF_NOT_FOUND;
    CF_TRY(make_listing(types, is_main_package, &types->main_globals));
    if (find_global_at(&types->main_globals, addr, out) == CF_OK)
        return CF_OK;
    CF_TRY(make_listing(types, is_any_package, &types->all_globals));
    return find_global_at(&types->all_globals, addr, out);
}
