#include "analyzer/analysis/heap/roots.h"

#include "analyzer/extract/stacks.h"
#include "analyzer/runtime/data/channel.h"
#include "analyzer/runtime/heap/specials.h"
#include "analyzer/runtime/heap/stack_roots.h"
#include "analyzer/runtime/sync/parking.h"
#include "analyzer/values/variables/variables.h"
#include "corefile/base/walk.h"

#include <inttypes.h>

enum {
    NO_ROOT = INT32_MAX,
    MAP_HEADER_SIZE = 32, /* in any release, up to its last pointer to storage */
    MOST_SELECT_CASES = 1 << 16,
};

/* What is known of one of the scan's pointers. */
struct finding {
    const struct goc_origin *origin;
    uint32_t offset;
    uint32_t root;
    bool measured; /* it starts a slice or string, and the next two are known */
    uint32_t length;
    uint32_t capacity;
};

/* Memory whose type is known. `base` is where the origin would start if all of it were there. */
struct region {
    struct goc_range range;
    cf_addr base;
    const struct goc_origin *origin;
    uint32_t root;
};

/* What is the same for every frame at one instruction. */
struct site_facts {
    uint32_t root; /* NO_ROOT in the runtime's code */
    const struct goc_scope *scope;
    struct goc_origin *origins; /* by variable */
};

struct finder {
    struct goc_runtime *rt;
    struct cf_arena *arena; /* of the result */
    struct goc_typer *typer;
    struct goc_root_set *root_set;
    struct goc_root_scan scan;    /* its arena holds the rest too */
    struct cf_intern_table names; /* by root */
    struct cf_map sites;
    CF_VEC(struct finding) findings; /* parallel to scan.pointers */
    CF_VEC(struct region) regions;   /* still to be looked at */
    CF_VEC(uint32_t) frame_roots;
};

static enum cf_status root_named(struct finder *f, const char *name, enum goc_root_kind kind, uint32_t *out)
{
    const struct cf_interned *known =
        name != NULL ? cf_intern(&f->scan.arena, &f->names, name, strlen(name), NULL) : NULL;
    if (known == NULL)
        return CF_NO_MEMORY;
    *out = (uint32_t)known->index;
    if (*out < f->root_set->all.len)
        return CF_OK;
    char *plain = cf_arena_copy(f->arena, name, known->size);
    if (plain == NULL)
        return CF_NO_MEMORY;
    goc_unescape_name(plain);
    return CF_PUSH(f->arena, &f->root_set->all, (struct goc_root){ .name = plain, .kind = kind });
}

static enum cf_status begin_findings(struct finder *f, struct goc_range outside)
{
    f->typer->outside = outside;
    f->findings.len = 0;
    for (size_t i = 0; i < f->scan.pointers.len; i++)
        CF_TRY(CF_PUSH(&f->scan.arena, &f->findings, (struct finding){ .root = NO_ROOT }));
    return CF_OK;
}

static size_t first_pointer_from(const struct goc_root_scan *scan, cf_addr addr)
{
    size_t low = 0;
    for (size_t high = scan->pointers.len; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (scan->pointers.items[middle].at < addr)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Queues the stack or static memory that typed pointers led to, under the root that pointed there. */
static enum cf_status adopt_outside_views(struct finder *f, const struct finding *from)
{
    struct goc_typer *typer = f->typer;
    for (size_t i = 0; i < typer->outside_views.len; i++) {
        struct goc_view view = typer->outside_views.items[i];
        uint64_t size = view.layout->size * CF_MIN(view.count, (typer->outside.end - view.addr) / view.layout->size);
        if (view.layout->role == GOC_MAP) {
            goc_typer_walk_map(typer, view);
            size = MAP_HEADER_SIZE;
        }
        struct goc_origin *origin = CF_NEW(f->arena, struct goc_origin, 1);
        if (origin == NULL)
            return CF_NO_MEMORY;
        *origin = (struct goc_origin){ from->origin, from->offset, NULL, view.layout,
                                       view.layout->role == GOC_MAP ? view.addr : 0 };
        CF_TRY(CF_PUSH(&f->scan.arena, &f->regions,
                       (struct region){ { view.addr, view.addr + size }, view.addr, origin, from->root }));
    }
    typer->outside_views.len = 0;
    return CF_OK;
}

/* A word of a variable that the compiler may have spread over the frame; `fallback` if it is gone. */
static uint64_t variable_word(const struct finder *f, const struct goc_variable *variable, cf_addr cfa, uint64_t offset,
                              uint64_t fallback)
{
    uint64_t value;
    for (size_t i = 0; i < variable->piece_count && !variable->doubtful; i++) {
        const struct goc_piece *piece = &variable->pieces[i];
        if (goc_piece_has_slot(piece) && offset - piece->offset < piece->size &&
            cf_mem_word(f->rt->mem, cfa + (uint64_t)goc_piece_slot(piece) + offset - piece->offset, &value) == CF_OK)
            return value;
    }
    return fallback;
}

/* `word` is the slot's own, with its neighbours around it. */
static void follow(struct finder *f, struct finding *finding, struct goc_slot *slot, const uint8_t *word)
{
    if (slot->kind == GOC_SLOT_SLICE || slot->kind == GOC_SLOT_COUNTED) {
        uint64_t length = goc_heap_word(f->scan.objects, word, 1);
        uint64_t capacity = slot->kind == GOC_SLOT_SLICE ? goc_heap_word(f->scan.objects, word, 2) : length;
        finding->measured = CF_MAX(length, capacity) < UINT32_MAX;
        finding->length = (uint32_t)length;
        finding->capacity = (uint32_t)capacity;
    }
    goc_typer_follow(f->typer, slot, word);
}

static void follow_in_variable(struct finder *f, struct finding *finding, struct goc_slot *slot,
                               const struct goc_variable *variable, cf_addr cfa, cf_addr value)
{
    uint64_t offset = finding->offset;
    size_t word = f->rt->mem->word_size;
    uint64_t length = variable_word(f, variable, cfa, offset + word, UINT64_MAX);
    const uint64_t values[] = { variable_word(f, variable, cfa, offset - word, 0), value, length,
                                variable_word(f, variable, cfa, offset + 2 * word, length) };
    uint8_t bytes[sizeof values];
    for (size_t i = 0; i < CF_COUNT(values); i++)
        cf_encode_uint(bytes + i * word, word, f->rt->mem->big_endian, values[i]);
    follow(f, finding, slot, bytes + word);
}

static bool view_region(struct finder *f, struct region region, const uint8_t **out)
{
    enum cf_status status = cf_mem_view(f->rt->mem, region.base, region.range.end - region.base, out);
    return goc_typer_could_read(f->typer, status, region.base);
}

/*
 * Attributes the pointers within `region` to it, and starts typing from them. Only those that the collector takes for
 * live count, and each only once. `variable` is NULL if the origin is in one piece.
 */
static enum cf_status attribute(struct finder *f, struct region region, const struct goc_variable *variable,
                                cf_addr cfa)
{
    const uint8_t *bytes = NULL;
    for (size_t i = first_pointer_from(&f->scan, region.range.start);
         i < f->scan.pointers.len && f->scan.pointers.items[i].at < region.range.end; i++) {
        struct finding *finding = &f->findings.items[i];
        uint64_t offset = f->scan.pointers.items[i].at - region.base;
        if (finding->origin != NULL)
            continue;
        *finding = (struct finding){ region.origin, (uint32_t)offset, region.root };
        struct goc_slot *slot = goc_slot_of(region.origin->layout, offset);
        if (slot != NULL && variable != NULL)
            follow_in_variable(f, finding, slot, variable, cfa, f->scan.pointers.items[i].value);
        else if (slot != NULL && (bytes != NULL || view_region(f, region, &bytes)))
            follow(f, finding, slot, bytes + offset);
        CF_TRY(adopt_outside_views(f, finding));
    }
    return CF_OK;
}

static enum cf_status attribute_regions(struct finder *f)
{
    for (size_t i = 0; i < f->regions.len; i++)
        CF_TRY(attribute(f, f->regions.items[i], NULL, 0));
    f->regions.len = 0;
    return CF_OK;
}

static enum cf_status add_ref(struct finder *f, size_t index, struct finding finding)
{
    const struct goc_root_pointer *pointer = &f->scan.pointers.items[index];
    struct goc_root_ref ref = {
        .at = pointer->at, .origin = finding.origin, .offset = finding.offset, .root = finding.root
    };
    ref.length = finding.measured ? finding.length : UINT32_MAX;
    ref.capacity = finding.capacity;
    ref.unsure = pointer->unsure && finding.origin == NULL;
    if (!goc_object_at(f->scan.objects, pointer->value, &ref.object))
        return CF_OK;
    ref.inner = (uint32_t)(pointer->value - goc_object_addr(f->scan.objects, ref.object));
    return CF_PUSH(f->arena, &f->root_set->refs, ref);
}

static enum cf_status attribute_global(struct finder *f, const struct goc_global *global)
{
    struct goc_range range = { global->addr, global->addr + (global->type != NULL ? global->type->size : 0) };
    size_t first = first_pointer_from(&f->scan, range.start);
    if (first == f->scan.pointers.len || f->scan.pointers.items[first].at >= range.end)
        return CF_OK;
    struct goc_origin *origin = CF_NEW(f->arena, struct goc_origin, 1);
    if (origin == NULL)
        return CF_NO_MEMORY;
    origin->layout = goc_value_layout(f->typer->layouts, global->type);
    uint32_t root;
    CF_TRY(root_named(f, global->name, GOC_ROOT_GLOBAL, &root));
    return origin->layout != NULL ? attribute(f, (struct region){ range, range.start, origin, root }, NULL, 0) : CF_OK;
}

/* An unnamed global is named by its link-time address, so that two runs can be compared. */
static const char *name_of_word(struct finder *f, cf_addr addr)
{
    struct goc_global global;
    if (goc_global_at(f->rt->types, addr, &global) == CF_OK)
        return global.name;
    cf_addr bias = 0;
    CF_EACH (module, &f->rt->program->modules)
        bias = goc_range_has(module->data, addr) || goc_range_has(module->bss, addr) ? module->bias : bias;
    return cf_arena_printf(f->arena, "global at 0x%" PRIx64, addr - bias);
}

static enum cf_status find_globals(struct finder *f)
{
    CF_TRY(goc_scan_globals(&f->scan));
    struct goc_range all_data = { UINT64_MAX, 0 };
    CF_EACH (module, &f->rt->program->modules)
        all_data =
            (struct goc_range){ CF_MIN(all_data.start, module->data.start), CF_MAX(all_data.end, module->bss.end) };
    CF_TRY(begin_findings(f, all_data));
    const struct goc_global *globals;
    size_t count;
    CF_TRY(goc_globals(f->rt->types, &globals, &count));
    for (size_t i = 0; i < count; i++)
        CF_TRY(attribute_global(f, &globals[i]));
    /* The compiler lays out the value of `var v = &T{...}` as static data without a name. */
    CF_TRY(attribute_regions(f));
    for (size_t i = 0; i < f->scan.pointers.len; i++) {
        struct finding finding = f->findings.items[i];
        const struct goc_root_pointer *pointer = &f->scan.pointers.items[i];
        struct goc_object object;
        if (finding.root == NO_ROOT && goc_object_at(f->scan.objects, pointer->value, &object))
            CF_TRY(root_named(f, name_of_word(f, pointer->at), GOC_ROOT_GLOBAL, &finding.root));
        CF_TRY(add_ref(f, i, finding));
    }
    return CF_OK;
}

static enum cf_status function_root(struct finder *f, const struct goc_location *location, uint32_t *out)
{
    const char *name = location != NULL && location->function != NULL ? location->function : "(unknown function)";
    return root_named(f, name, GOC_ROOT_FUNCTION, out);
}

static enum cf_status facts_of(struct finder *f, const struct goc_site *site, const struct site_facts **out)
{
    *out = cf_map_get(&f->sites, site->pc);
    if (*out != NULL)
        return CF_OK;
    struct site_facts *facts = CF_NEW(&f->scan.arena, struct site_facts, 1);
    const struct goc_scope *scope = goc_scope_at(f->rt, site);
    struct goc_origin *origins = CF_NEW(f->arena, struct goc_origin, scope->variables.len);
    if (facts == NULL || origins == NULL)
        return CF_NO_MEMORY;
    *facts = (struct site_facts){ NO_ROOT, scope, origins };
    for (size_t i = site->depth; i-- > 0 && facts->root == NO_ROOT;) {
        if (!goc_is_runtime_location(&site->locations[i]))
            CF_TRY(function_root(f, &site->locations[i], &facts->root));
    }
    for (size_t i = 0; i < scope->variables.len; i++) {
        const struct goc_variable *variable = &scope->variables.items[i];
        origins[i].name = variable->name;
        if (variable->piece_count > 0 && (variable->in_scope || !variable->fixed))
            origins[i].layout = variable->boxed ? goc_box_layout(f->typer->layouts, variable->type)
                                                : goc_value_layout(f->typer->layouts, variable->type);
    }
    *out = facts;
    return cf_map_put(&f->scan.arena, &f->sites, site->pc, facts);
}

static enum cf_status attribute_frame(struct finder *f, const struct site_facts *facts, cf_addr cfa)
{
    for (size_t i = 0; i < facts->scope->variables.len; i++) {
        const struct goc_variable *variable = &facts->scope->variables.items[i];
        const struct goc_origin *origin = &facts->origins[i];
        for (size_t k = 0; origin->layout != NULL && origin->layout->slots.len > 0 && k < variable->piece_count; k++) {
            const struct goc_piece *piece = &variable->pieces[k];
            cf_addr start = cfa + (uint64_t)goc_piece_slot(piece);
            struct region region = { { start, start + piece->size }, start - piece->offset, origin, NO_ROOT };
            if (variable->doubtful) /* the piece's offset is unreliable, but the variable has only one pointer */
                region = (struct region){
                    { start, start + 1 }, start - origin->layout->slots.items[0].offset, origin, NO_ROOT
                };
            if (goc_piece_has_slot(piece) && (!variable->doubtful || origin->layout->slots.len == 1))
                CF_TRY(attribute(f, region, variable, cfa));
        }
    }
    return CF_OK;
}

/*
 * Finds the root of each frame. A runtime frame counts for the program's function that called it. Those below the
 * program's outermost function, such as runtime.main, count for that function.
 */
static enum cf_status attribute_frames(struct finder *f, const struct goc_g *g)
{
    size_t count = f->scan.frames.len;
    uint32_t bottom = NO_ROOT;
    f->frame_roots.len = 0;
    for (size_t i = 0; i < CF_MAX(count, 1); i++)
        CF_TRY(CF_PUSH(&f->scan.arena, &f->frame_roots, NO_ROOT));
    uint32_t *roots = f->frame_roots.items;
    for (size_t i = count; i-- > 0;) {
        const struct site_facts *facts;
        CF_TRY(facts_of(f, f->scan.frames.items[i].site, &facts));
        CF_TRY(attribute_frame(f, facts, f->scan.frames.items[i].cfa));
        roots[i] = facts->root == NO_ROOT && i + 1 < count ? roots[i + 1] : facts->root;
        bottom = bottom == NO_ROOT ? roots[i] : bottom;
    }
    if (bottom == NO_ROOT)
        CF_TRY(function_root(f, goc_started_in(f->rt, g).location, &bottom));
    for (size_t i = 0; i < f->frame_roots.len; i++)
        roots[i] = roots[i] == NO_ROOT ? bottom : roots[i];
    return attribute_regions(f);
}

/* A value that waits to be sent is in no variable, but its channel knows its type. */
static enum cf_status attribute_sends(struct finder *f, const struct goc_g *g)
{
    static const struct goc_origin sending = { .name = "(being sent)" };
    struct cf_walk walk = cf_walk_begin(MOST_SELECT_CASES);
    struct goc_sudog sudog = { .link = g->waiting };
    while (sudog.link != 0 && cf_walk_step(&walk, sudog.link) == CF_OK &&
           goc_typer_could_read(f->typer, goc_read_sudog(f->rt, sudog.link, &sudog), g->waiting)) {
        struct goc_channel channel;
        if (sudog.channel == 0) /* at a semaphore, the link leads through all other waiters */
            break;
        if (sudog.elem == 0 ||
            !goc_typer_could_read(f->typer, goc_read_channel(f->rt, sudog.channel, &channel), sudog.channel))
            continue;
        struct goc_object_layout *layout =
            goc_value_layout(f->typer->layouts, goc_type_of_descriptor(f->rt->types, channel.elem_descriptor));
        if (layout != NULL && layout->slots.len > 0)
            goc_typer_visit(f->typer, (struct goc_view){ sudog.elem, layout, 1 });
    }
    CF_TRY(adopt_outside_views(f, &(struct finding){ .origin = &sending }));
    return attribute_regions(f);
}

/* The pointers to one object come together, the outermost first. */
static int by_object(const void *left, const void *right)
{
    const struct goc_root_ref *a = left;
    const struct goc_root_ref *b = right;
    if (a->object.span != b->object.span || a->object.slot != b->object.slot)
        return a->object.span != b->object.span ? CF_ORDER(a->object.span, b->object.span)
                                                : CF_ORDER(a->object.slot, b->object.slot);
    if ((a->origin == NULL) != (b->origin == NULL))
        return a->origin == NULL ? 1 : -1;
    if (a->unsure != b->unsure)
        return CF_ORDER(a->unsure, b->unsure);
    return a->at != b->at ? CF_ORDER(b->at, a->at) : CF_ORDER(a->root, b->root);
}

/* An object passed down the calls of one goroutine would look shared. Only the outermost frame's pointer is kept. */
static void keep_outermost(struct finder *f, const struct goc_g *g, size_t first)
{
    struct goc_root_ref *refs = f->root_set->refs.items;
    size_t end = f->root_set->refs.len;
    size_t kept = first;
    if (end - first > 1)
        qsort(refs + first, end - first, sizeof *refs, by_object);
    for (size_t i = first; i < end; i++) {
        if (kept > first && memcmp(&refs[kept - 1].object, &refs[i].object, sizeof refs->object) == 0)
            continue;
        struct goc_root *root = &f->root_set->all.items[refs[i].root];
        root->goroutines += root->last_goroutine != g;
        root->stack_bytes += root->last_goroutine != g ? g->stack.end - g->stack.start : 0;
        root->last_goroutine = g;
        refs[kept++] = refs[i];
    }
    f->root_set->refs.len = kept;
}

static enum cf_status find_in_goroutine(struct finder *f, const struct goc_g *g, struct goc_object_layout *g_layout)
{
    static const struct goc_origin g_origin = { .name = "(goroutine)" };
    CF_TRY(goc_scan_stack(&f->scan, g));

    CF_TRY(begin_findings(f, g->stack));
    CF_TRY(attribute_frames(f, g));
    CF_TRY(attribute_sends(f, g));
    size_t first = f->root_set->refs.len;
    for (size_t i = 0; i < f->scan.pointers.len; i++) {
        struct finding finding = f->findings.items[i];
        finding.root = f->frame_roots.items[f->scan.pointers.items[i].frame];
        CF_TRY(add_ref(f, i, finding));
    }
    struct goc_root_ref ref = { .origin = &g_origin, .root = f->frame_roots.items[0] };
    if (goc_slot_at(f->scan.objects, g->addr, &ref.object)) {
        goc_typer_assign(f->typer, ref.object, (struct goc_view){ g->addr, g_layout, 1 });
        CF_TRY(CF_PUSH(f->arena, &f->root_set->refs, ref));
    }
    keep_outermost(f, g, first);
    return CF_OK;
}

/* A finalizer records the type of its object, which may be all that still tells it. */
static enum cf_status type_finalized(void *context, const struct goc_finalizer *finalizer)
{
    struct finder *f = context;
    const struct goc_type *pointer = goc_type_of_descriptor(f->rt->types, finalizer->pointer_type);
    struct goc_object object;
    if (!goc_object_at(f->scan.objects, finalizer->object, &object))
        return CF_OK;
    if (pointer != NULL && pointer->kind == GOC_KIND_POINTER) {
        struct goc_object_layout *layout = goc_value_layout(f->typer->layouts, goc_type_parts(pointer)->elem);
        goc_typer_assign(f->typer, object, (struct goc_view){ finalizer->object, layout, 1 });
    }
    return finalizer->due ? CF_OK : CF_PUSH(f->arena, &f->root_set->finalizable, object);
}

static enum cf_status find_all(struct finder *f)
{
    static const char *const special_names[] = { "(finalizers)", "(cleanups)", "(weak pointers)" };
    CF_TRY(find_globals(f));
    struct goc_object_layout *g_layout = goc_value_layout(f->typer->layouts, goc_type_named(f->rt->types, "runtime.g"));
    CF_EACH (g, &goc_goroutines(f->rt)->gs)
        CF_TRY(find_in_goroutine(f, g, g_layout));
    for (enum goc_special_root kind = GOC_FINALIZERS; kind <= GOC_WEAK_HANDLES; kind++) {
        struct finding finding = { 0 };
        CF_TRY(goc_scan_specials(&f->scan, kind));
        CF_TRY(root_named(f, special_names[kind], GOC_ROOT_RUNTIME, &finding.root));
        for (size_t i = 0; i < f->scan.pointers.len; i++)
            CF_TRY(add_ref(f, i, finding));
        if (kind == GOC_FINALIZERS)
            f->root_set->finalizers = finding.root;
    }
    /* The scan of the same records has noted any damage. */
    enum cf_status status = goc_each_finalizer(f->rt, f->scan.objects, type_finalized, f);
    return status == CF_NO_MEMORY ? status : CF_OK;
}

enum cf_status goc_find_roots(struct goc_typer *typer, struct goc_root_set *out)
{
    struct goc_runtime *rt = typer->layouts->rt;
    struct finder f = { .rt = rt,
                        .arena = typer->layouts->arena,
                        .typer = typer,
                        .root_set = out,
                        .scan = { .rt = rt, .objects = typer->objects } };
    enum cf_status status = find_all(&f);
    out->incomplete = f.scan.incomplete || goc_goroutines(rt)->incomplete;
    cf_arena_fini(&f.scan.arena);
    return status;
}
