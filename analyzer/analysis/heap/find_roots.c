/* Finds the roots: globals and the runtime's records here, and stacks in goroutine_roots.c. */
#include "analyzer/analysis/heap/root_finder.h"
#include "analyzer/runtime/heap/specials.h"

#include <inttypes.h>

static enum cf_status attribute_global(struct goc_root_finder *f, const struct goc_global *global)
{
    struct goc_range range = { global->addr, global->addr + (global->type != NULL ? global->type->size : 0) };
    size_t first = goc_first_pointer_from(&f->scan, range.start);
    if (first == f->scan.pointers.len || f->scan.pointers.items[first].at >= range.end)
        return CF_OK;
    struct goc_origin *origin = CF_NEW(f->arena, struct goc_origin, 1);
    if (origin == NULL)
        return CF_NO_MEMORY;
    origin->layout = goc_value_layout(f->typer->layouts, global->type);
    uint32_t root;
    CF_TRY(goc_root_named(f, global->name, GOC_ROOT_GLOBAL, &root));
    return origin->layout != NULL
               ? goc_attribute(f, (struct goc_typed_region){ range, range.start, origin, root }, NULL, 0)
               : CF_OK;
}

/* An unnamed global is named by its link-time address, so that two runs can be compared. */
static const char *name_of_word(struct goc_root_finder *f, cf_addr addr)
{
    struct goc_global global;
    if (goc_global_at(f->rt->types, addr, &global) == CF_OK)
        return global.name;
    cf_addr bias = 0;
    CF_EACH (module, &f->rt->program->modules)
        bias = goc_range_has(module->data, addr) || goc_range_has(module->bss, addr) ? module->bias : bias;
    return cf_arena_printf(f->arena, "global at 0x%" PRIx64, addr - bias);
}

static enum cf_status find_globals(struct goc_root_finder *f)
{
    CF_TRY(goc_scan_globals(&f->scan));
    struct goc_range all_data = { UINT64_MAX, 0 };
    CF_EACH (module, &f->rt->program->modules)
        all_data =
            (struct goc_range){ CF_MIN(all_data.start, module->data.start), CF_MAX(all_data.end, module->bss.end) };
    CF_TRY(goc_begin_attributing(f, all_data));
    const struct goc_global *globals;
    size_t count;
    CF_TRY(goc_globals(f->rt->types, &globals, &count));
    for (size_t i = 0; i < count; i++)
        CF_TRY(attribute_global(f, &globals[i]));
    /* The compiler lays out the value of `var v = &T{...}` as static data without a name. */
    CF_TRY(goc_attribute_regions(f));
    for (size_t i = 0; i < f->scan.pointers.len; i++) {
        struct goc_attribution known = f->attributions.items[i];
        const struct goc_root_pointer *pointer = &f->scan.pointers.items[i];
        struct goc_object object;
        if (known.root == GOC_NO_ROOT && goc_object_at(f->scan.objects, pointer->value, &object))
            CF_TRY(goc_root_named(f, name_of_word(f, pointer->at), GOC_ROOT_GLOBAL, &known.root));
        CF_TRY(goc_add_root_ref(f, i, known));
    }
    return CF_OK;
}

/* A finalizer records the type of its object, which may be all that still tells it. */
static enum cf_status type_finalized(void *context, const struct goc_finalizer *finalizer)
{
    struct goc_root_finder *f = context;
    const struct goc_type *pointer = goc_type_of_descriptor(f->rt->types, finalizer->pointer_type);
    struct goc_object object;
    if (!goc_object_at(f->scan.objects, finalizer->object, &object))
        return CF_OK;
    if (pointer != NULL && pointer->kind == GOC_KIND_POINTER) {
        struct goc_object_layout *layout = goc_value_layout(f->typer->layouts, goc_type_parts(pointer)->elem);
        struct goc_view view = { finalizer->object, layout, 1 };
        goc_typer_assign(f->typer, object, view);
        /* Its fields are roots, though it need not be live itself. */
        if (layout != NULL && layout->size <= goc_room_from(f->scan.objects, object, view.addr))
            goc_typer_add_view(f->typer, object, view);
    }
    return finalizer->due ? CF_OK : CF_PUSH(f->arena, &f->root_set->finalizable, object);
}

static enum cf_status find_all(struct goc_root_finder *f)
{
    static const char *const special_names[] = { "(finalizers)", "(cleanups)", "(weak pointers)" };
    CF_TRY(find_globals(f));
    CF_TRY(goc_find_goroutine_roots(f));
    for (enum goc_special_root kind = GOC_FINALIZERS; kind <= GOC_WEAK_HANDLES; kind++) {
        struct goc_attribution known = { 0 };
        CF_TRY(goc_scan_specials(&f->scan, kind));
        CF_TRY(goc_root_named(f, special_names[kind], GOC_ROOT_RUNTIME, &known.root));
        for (size_t i = 0; i < f->scan.pointers.len; i++)
            CF_TRY(goc_add_root_ref(f, i, known));
        if (kind == GOC_FINALIZERS)
            f->root_set->finalizers = known.root;
    }
    /* The scan of the same records has noted any damage. */
    enum cf_status status = goc_each_finalizer(f->rt, f->scan.objects, type_finalized, f);
    return status == CF_NO_MEMORY ? status : CF_OK;
}

enum cf_status goc_find_roots(struct goc_typer *typer, struct goc_root_set *out)
{
    struct goc_runtime *rt = typer->layouts->rt;
    struct goc_root_finder f = { .rt = rt,
                                 .arena = typer->layouts->arena,
                                 .typer = typer,
                                 .root_set = out,
                                 .scan = { .rt = rt, .objects = typer->objects } };
    enum cf_status status = find_all(&f);
    out->incomplete = f.scan.incomplete || goc_goroutines(rt)->incomplete;
    cf_arena_fini(&f.scan.arena);
    return status;
}
