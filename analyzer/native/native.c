#include "analyzer/native/native.h"

#include "analyzer/native/lines.h"
#include "analyzer/native/symbols.h"
#include "corefile/base/limits.h"

#include <dlfcn.h>

enum cf_status goc_native_open(struct cf_process *process, const struct goc_loaded_files *files,
                               const struct goc_search *search, struct goc_query *query, struct goc_native **out)
{
    struct goc_native *native = calloc(1, sizeof *native);
    if (native == NULL)
        return CF_NO_MEMORY;
    *native = (struct goc_native){ process, files, search, query };
    *out = native;
    return CF_OK;
}

void goc_native_close(struct goc_native *native)
{
    if (native == NULL)
        return;
    CF_EACH (object, &native->objects)
        goc_object_close(*object);
    cf_arena_fini(&native->arena);
    free(native);
}

const struct cf_image *goc_native_image_at(const struct goc_native *native, size_t index)
{
    CF_EACH (object, &native->objects)
        if ((*object)->image != NULL && (*object)->image->file->mapping != NULL && index-- == 0)
            return (*object)->image;
    return NULL;
}

/* Through the C++ library where it is installed; gocore does not depend on it. */
static const char *demangled(struct cf_arena *arena, const char *symbol)
{
    enum {
        MAX_MANGLED = 1024
    };
    if (symbol == NULL || !cf_has_prefix(symbol, "_Z") || strlen(symbol) > MAX_MANGLED)
        return symbol;
    void *library = dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_NODELETE);
    if (library == NULL)
        return symbol;
    char *(*demangle)(const char *, char *, size_t *, int *) = dlsym(library, "__cxa_demangle");
    int status;
    char *text = demangle != NULL ? demangle(symbol, NULL, NULL, &status) : NULL;
    const char *name = text != NULL ? cf_arena_copy(arena, text, strlen(text)) : NULL;
    free(text);
    dlclose(library);
    return name != NULL ? name : symbol;
}

static struct goc_site *make_site(struct goc_native *native, struct goc_object *object, cf_addr pc)
{
    struct goc_location locations[CF_MAX_NESTING] = { { 0 } };
    struct goc_native_symbol symbol = { 0 };
    size_t depth = 0;
    if (object != NULL) {
        goc_object_symbol_at(native, object, pc, &symbol);
        depth = goc_object_locations(native, object, pc, locations);
    }
    depth = CF_MAX(depth, (size_t)1);
    if (locations[depth - 1].symbol == NULL)
        locations[depth - 1].symbol = symbol.name;

    struct goc_site *site = cf_arena_alloc(&native->arena, 1, sizeof *site + depth * sizeof locations[0]);
    if (site == NULL)
        return NULL;
    site->pc = pc;
    site->func = (struct goc_func){ .name = locations[depth - 1].symbol, .entry = symbol.start, .end = symbol.end };
    site->role = goc_frame_role_by_name(site->func.name);
    site->sp_delta = -1;
    site->depth = depth;
    for (size_t i = 0; i < depth; i++) {
        struct goc_location *location = &site->locations[i];
        *location = locations[i];
        location->function = demangled(&native->arena, location->symbol);
        location->library = object != NULL && object->loaded->path != NULL ? cf_base_name(object->loaded->path) : NULL;
        location->pc = pc;
        location->inlined = i + 1 < depth;
        location->native = true;
    }
    return site;
}

const struct goc_site *goc_native_site(struct goc_native *native, cf_addr pc)
{
    struct goc_object *object = goc_object_at(native, pc); /* also for a known site, to repeat its warning */
    struct goc_site *site = cf_map_get(&native->sites, pc);
    if (site != NULL)
        return site;
    site = make_site(native, object, pc);
    return site != NULL && cf_map_put(&native->arena, &native->sites, pc, site) == CF_OK ? site : NULL;
}

bool goc_native_is_sigreturn(struct goc_native *native, cf_addr pc)
{
    static const char *const trampolines[] = {
        "__restore",           "__kernel_rt_sigreturn",    "__kernel_sigreturn",   "__kernel_sigtramp",
        "__vdso_rt_sigreturn", "__default_rt_sa_restorer", "__default_sa_restorer"
    };
    struct goc_object *object = goc_object_at(native, pc);
    if (object == NULL)
        return false;
    Dwarf_Frame *frame = NULL;
    bool is_signal = false;
    if (dwarf_cfi_addrframe(object->eh_frame, pc - object->bias, &frame) == 0) {
        dwarf_frame_info(frame, NULL, NULL, &is_signal);
        free(frame);
        return is_signal;
    }
    const struct goc_site *site = goc_native_site(native, pc);
    return site != NULL && cf_has_any_prefix(site->func.name, trampolines, CF_COUNT(trampolines));
}

static bool is_system_library(const struct goc_loaded *loaded)
{
    static const char *const names[] = { "libc.so",   "libc-",   "libc.musl",  "ld-",       "ld.so",
                                         "ld64.so",   "libm.so", "libpthread", "libthr.so", "libgcc_s",
                                         "libstdc++", "libc++",  "[vdso]" };
    if (loaded->path != NULL && loaded->ids.pe[0] != '\0')
        return strcasestr(loaded->path, ":/windows/") != NULL && strcasestr(loaded->path, ".dll") != NULL;
    return loaded->path != NULL && cf_has_any_prefix(cf_base_name(loaded->path), names, CF_COUNT(names));
}

/* Code linked in statically is told by its name: C reserves two leading underscores for the implementation. */
static bool is_system_function(const char *name)
{
    static const char *const prefixes[] = {
        "__",    "_IO_",   "_int_",         "malloc_printerr", "pthread_kill", "_ZSt",
        "_ZNSt", "_ZNKSt", "_ZN9__gnu_cxx", "_ZN10__cxxabiv1", "_ZN6__tsan",   "_ZN11__sanitizer"
    };
    static const char *const names[] = { "abort",   "raise",        "gsignal", "malloc", "free",
                                         "realloc", "start_thread", "clone",   "clone3", "_start" };
    for (size_t i = 0; name != NULL && i < CF_COUNT(names); i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return cf_has_any_prefix(name, prefixes, CF_COUNT(prefixes));
}

bool goc_native_is_system(struct goc_native *native, cf_addr pc)
{
    const struct goc_loaded *loaded = goc_loaded_at(native->files, pc);
    if (loaded == NULL) {
        const struct cf_region *region = cf_mem_region(native->process->mem, pc);
        return region == NULL || !region->executable;
    }
    if (is_system_library(loaded))
        return true;
    const struct goc_site *site = goc_native_site(native, pc);
    return site != NULL && is_system_function(site->func.name);
}

enum cf_status goc_native_symbol(struct goc_native *native, const char *name, cf_addr *out)
{
    goc_object_of(native, native->files->executable);
    CF_EACH (object, &native->objects)
        if (goc_object_symbol_named(*object, name, out))
            return CF_OK;
    return CF_NOT_FOUND;
}
