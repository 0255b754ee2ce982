/* The roots on goroutines' stacks, by function. */
#include "analyzer/analysis/heap/root_finder.h"
#include "analyzer/extract/stacks.h"
#include "analyzer/runtime/data/channel.h"
#include "analyzer/runtime/heap/stack_roots.h"
#include "analyzer/runtime/sync/parking.h"
#include "corefile/base/walk.h"

enum {
    MOST_SELECT_CASES = 1 << 16
};

/* What is the same for every frame at one instruction. */
struct site_facts {
    uint32_t root; /* GOC_NO_ROOT in the runtime's code */
    const struct goc_scope *scope;
    struct goc_origin *origins; /* by variable */
};

static enum cf_status function_root(struct goc_root_finder *f, const struct goc_location *location, uint32_t *out)
{
    const char *name = location != NULL && location->function != NULL ? location->function : "(unknown function)";
    return goc_root_named(f, name, GOC_ROOT_FUNCTION, out);
}

static enum cf_status facts_of(struct goc_root_finder *f, const struct goc_site *site, const struct site_facts **out)
{
    *out = cf_map_get(&f->sites, site->pc);
    if (*out != NULL)
        return CF_OK;
    struct site_facts *facts = CF_NEW(&f->scan.arena, struct site_facts, 1);
    const struct goc_scope *scope = goc_scope_at(f->rt, site);
    struct goc_origin *origins = CF_NEW(f->arena, struct goc_origin, scope->variables.len);
    if (facts == NULL || origins == NULL)
        return CF_NO_MEMORY;
    *facts = (struct site_facts){ GOC_NO_ROOT, scope, origins };
    for (size_t i = site->depth; i-- > 0 && facts->root == GOC_NO_ROOT;) {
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

static enum cf_status attribute_frame(struct goc_root_finder *f, const struct site_facts *facts, cf_addr cfa)
{
    for (size_t i = 0; i < facts->scope->variables.len; i++) {
        const struct goc_variable *variable = &facts->scope->variables.items[i];
        const struct goc_origin *origin = &facts->origins[i];
        for (size_t k = 0; origin->layout != NULL && origin->layout->slots.len > 0 && k < variable->piece_count; k++) {
            const struct goc_piece *piece = &variable->pieces[k];
            cf_addr start = cfa + (uint64_t)goc_piece_slot(piece);
            struct goc_typed_region region = {
                { start, start + piece->size }, start - piece->offset, origin, GOC_NO_ROOT
            };
            if (variable->doubtful) /* the piece's offset is unreliable, but the variable has only one pointer */
                region = (struct goc_typed_region){
                    { start, start + 1 }, start - origin->layout->slots.items[0].offset, origin, GOC_NO_ROOT
                };
            if (goc_piece_has_slot(piece) && (!variable->doubtful || origin->layout->slots.len == 1))
                CF_TRY(goc_attribute(f, region, variable, cfa));
        }
    }
    return CF_OK;
}

/*
 * Finds the root of each frame. A runtime frame counts for the program's function that called it. Those below the
 * program's outermost function, such as runtime.main, count for that function.
 */
static enum cf_status attribute_frames(struct goc_root_finder *f, const struct goc_g *g)
{
    size_t count = f->scan.frames.len;
    uint32_t bottom = GOC_NO_ROOT;
    f->frame_roots.len = 0;
    for (size_t i = 0; i < CF_MAX(count, 1); i++)
        CF_TRY(CF_PUSH(&f->scan.arena, &f->frame_roots, GOC_NO_ROOT));
    uint32_t *roots = f->frame_roots.items;
    for (size_t i = count; i-- > 0;) {
        const struct site_facts *facts;
        CF_TRY(facts_of(f, f->scan.frames.items[i].site, &facts));
        CF_TRY(attribute_frame(f, facts, f->scan.frames.items[i].cfa));
        roots[i] = facts->root == GOC_NO_ROOT && i + 1 < count ? roots[i + 1] : facts->root;
        bottom = bottom == GOC_NO_ROOT ? roots[i] : bottom;
    }
    if (bottom == GOC_NO_ROOT)
        CF_TRY(function_root(f, goc_started_in(f->rt, g).location, &bottom));
    for (size_t i = 0; i < f->frame_roots.len; i++)
        roots[i] = roots[i] == GOC_NO_ROOT ? bottom : roots[i];
    return goc_attribute_regions(f);
}

/* A value that waits to be sent is in no variable, but its channel knows its type. */
static enum cf_status attribute_sends(struct goc_root_finder *f, const struct goc_g *g)
{
    static const struct goc_origin sending = { .name = "(being sent)" };
    struct cf_walk walk = cf_walk_begin(MOST_SELECT_CASES);
    struct goc_parking parking = { f->rt };
    struct goc_sudog sudog = { .link = g->waiting };
    while (sudog.link != 0 && cf_walk_step(&walk, sudog.link) == CF_OK &&
           goc_typer_could_read(f->typer, goc_read_sudog(&parking, sudog.link, &sudog), g->waiting)) {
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
    CF_TRY(goc_adopt_outside_views(f, &(struct goc_attribution){ .origin = &sending }));
    return goc_attribute_regions(f);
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
static void keep_outermost(struct goc_root_finder *f, const struct goc_g *g, size_t first)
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

static enum cf_status find_in_goroutine(struct goc_root_finder *f, const struct goc_g *g,
                                        struct goc_object_layout *g_layout)
{
    static const struct goc_origin g_origin = { .name = "(goroutine)" };
    CF_TRY(goc_scan_stack(&f->scan, g));
    CF_TRY(goc_begin_attributing(f, g->stack));
    CF_TRY(attribute_frames(f, g));
    CF_TRY(attribute_sends(f, g));
    size_t first = f->root_set->refs.len;
    for (size_t i = 0; i < f->scan.pointers.len; i++) {
        struct goc_attribution known = f->attributions.items[i];
        known.root = f->frame_roots.items[f->scan.pointers.items[i].frame];
        CF_TRY(goc_add_root_ref(f, i, known));
    }
    struct goc_root_ref ref = { .origin = &g_origin, .root = f->frame_roots.items[0] };
    if (goc_slot_at(f->scan.objects, g->addr, &ref.object)) {
        goc_typer_assign(f->typer, ref.object, (struct goc_view){ g->addr, g_layout, 1 });
        CF_TRY(CF_PUSH(f->arena, &f->root_set->refs, ref));
    }
    keep_outermost(f, g, first);
    return CF_OK;
}

enum cf_status goc_find_goroutine_roots(struct goc_root_finder *f)
{
    struct goc_object_layout *g_layout = goc_value_layout(f->typer->layouts, goc_type_named(f->rt->types, "runtime.g"));
    CF_EACH (g, &goc_goroutines(f->rt)->gs)
        CF_TRY(find_in_goroutine(f, g, g_layout));
    return CF_OK;
}
