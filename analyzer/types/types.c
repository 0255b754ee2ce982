#include "analyzer/types/types.h"

struct link {
    const struct goc_type_source *source;
    void *self;
};

struct listing {
    bool (*wanted)(const char *package);
    struct goc_global_list globals;
};

struct goc_types {
    CF_VEC(struct link) chain;
    const struct goc_program *program;
    struct cf_map by_descriptor;
    CF_VEC(struct listing) listings;
    struct cf_arena arena;
};

struct goc_types *goc_types_new(const struct goc_program *program)
{
    struct goc_types *types = calloc(1, sizeof *types);
    if (types != NULL)
        types->program = program;
    return types;
}

enum cf_status goc_types_add_source(struct goc_types *types, const struct goc_type_source *source, void *self)
{
    enum cf_status status = CF_PUSH(&types->arena, &types->chain, (struct link){ source, self });
    if (status != CF_OK && source->close != NULL)
        source->close(self);
    return status;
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

static bool serves(const struct link *link, const struct goc_module *module)
{
    return link->source->module != NULL && link->source->module(link->self) == module;
}

void *goc_types_source_of(const struct goc_types *types, const struct goc_type_source *source,
                          const struct goc_module *module)
{
    CF_EACH (link, &types->chain)
        if (link->source == source && serves(link, module))
            return link->self;
    return NULL;
}

/* Only DWARF lists packages. */
static const struct link *runtime_dwarf(const struct goc_types *types)
{
    CF_EACH (link, &types->chain)
        if (link->source->package_at != NULL && serves(link, types->program->modules.items))
            return link;
    return NULL;
}

bool goc_types_have_dwarf(const struct goc_types *types)
{
    return runtime_dwarf(types) != NULL;
}

const char *goc_package_at(const struct goc_types *types, size_t index)
{
    const struct link *link = runtime_dwarf(types);
    return link != NULL ? link->source->package_at(link->self, index) : NULL;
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
    CF_EACH (link, &types->chain) {
        const char *spelling = link->source->spelling ? link->source->spelling(link->self, type->descriptor) : NULL;
        if (spelling != NULL)
            return spelling;
    }
    return type->name;
}

bool goc_listed_type(struct goc_types *types, size_t index, cf_addr *descriptor)
{
    CF_EACH (link, &types->chain)
        if (link->source->listed_type != NULL)
            return link->source->listed_type(link->self, index, descriptor);
    return false;
}

bool goc_type_has_method(struct goc_types *types, const struct goc_type *type, const char *name)
{
    CF_EACH (link, &types->chain)
        if (link->source->has_method != NULL && link->source->has_method(link->self, type->descriptor, name))
            return true;
    return false;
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

static enum cf_status add_listing(struct goc_types *types, bool (*wanted)(const char *package))
{
    struct listing listing = { wanted };
    CF_EACH (link, &types->chain) {
        if (link->source->list_globals != NULL)
            CF_TRY(link->source->list_globals(link->self, wanted, &types->arena, &listing.globals));
    }
    CF_SORT(&listing.globals.all, compare_globals);
    return CF_PUSH(&types->arena, &types->listings, listing);
}

enum cf_status goc_globals_of(struct goc_types *types, bool (*wanted)(const char *package),
                              const struct goc_global **out, size_t *count)
{
    size_t i = 0;
    while (i < types->listings.len && types->listings.items[i].wanted != wanted)
        i++;
    CF_TRY(i < types->listings.len ? CF_OK : add_listing(types, wanted));
    *out = types->listings.items[i].globals.all.items;
    *count = types->listings.items[i].globals.all.len;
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
    return goc_globals_of(types, is_any_package, out, count);
}

static enum cf_status find_global_at(struct goc_types *types, bool (*wanted)(const char *package), cf_addr addr,
                                     struct goc_global *out)
{
    const struct goc_global *globals;
    size_t low = 0;
    size_t high;
    CF_TRY(goc_globals_of(types, wanted, &globals, &high));
    while (low < high) {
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

/* Listing all globals reads the type of each, so the likeliest package is tried first. */
enum cf_status goc_global_at(struct goc_types *types, cf_addr addr, struct goc_global *out)
{
    if (!is_in_data(types->program, addr))
        return CF_NOT_FOUND;
    enum cf_status status = find_global_at(types, is_main_package, addr, out);
    return status == CF_NOT_FOUND ? find_global_at(types, is_any_package, addr, out) : status;
}
