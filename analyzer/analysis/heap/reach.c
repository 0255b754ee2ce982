#include "analyzer/analysis/heap/reach.h"

#include "analyzer/analysis/heap/graph.h"
#include "analyzer/runtime/heap/stack_roots.h"

enum {
    OWNER = 1
};

struct goc_reach {
    struct cf_arena arena;
    struct goc_objects objects;
    struct goc_root_scan scan;
    struct goc_marks marks;
};

static enum cf_status mark_scanned(struct goc_reach *reach)
{
    CF_EACH (pointer, &reach->scan.pointers) {
        struct goc_object object;
        if (goc_object_at(&reach->objects, pointer->value, &object))
            CF_TRY(goc_mark(&reach->marks, object, OWNER));
    }
    return goc_marks_spread(&reach->marks, reach->scan.rt->query);
}

static void hide_global(struct goc_reach *reach, cf_addr addr)
{
    struct goc_object object;
    if (goc_slot_at(&reach->objects, addr, &object))
        return;
    CF_EACH (pointer, &reach->scan.pointers)
        if (pointer->at == addr)
            pointer->value = 0;
}

static enum cf_status start(struct goc_reach *reach, struct goc_target *target, const cf_addr *opaque, size_t count)
{
    CF_TRY(goc_graph_index(target->rt, &reach->arena, &reach->objects));
    CF_TRY(goc_marks_init(&reach->marks, &reach->objects, OWNER));
    for (size_t i = 0; i < count; i++) {
        struct goc_object object;
        if (goc_object_at(&reach->objects, opaque[i], &object))
            reach->marks.owner_of[goc_object_id(&reach->objects, object)] = OWNER;
    }
    reach->scan = (struct goc_root_scan){ .rt = target->rt, .objects = &reach->objects };
    CF_TRY(goc_scan_globals(&reach->scan));
    for (size_t i = 0; i < count; i++)
        hide_global(reach, opaque[i]);
    CF_TRY(mark_scanned(reach));
    for (enum goc_special_root kind = GOC_FINALIZERS; kind <= GOC_FINALIZABLE; kind++) {
        CF_TRY(goc_scan_specials(&reach->scan, kind));
        CF_TRY(mark_scanned(reach));
    }
    return CF_OK;
}

enum cf_status goc_reach_open(struct goc_target *target, const cf_addr *opaque, size_t opaque_count,
                              struct goc_reach **out)
{
    struct goc_reach *reach = calloc(1, sizeof *reach);
    enum cf_status status = reach != NULL ? start(reach, target, opaque, opaque_count) : CF_NO_MEMORY;
    if (status == CF_OK)
        *out = reach;
    else
        goc_reach_close(reach);
    return status;
}

void goc_reach_close(struct goc_reach *reach)
{
    if (reach == NULL)
        return;
    cf_arena_fini(&reach->marks.arena);
    cf_arena_fini(&reach->scan.arena);
    cf_arena_fini(&reach->arena);
    free(reach);
}

enum cf_status goc_reach_add(struct goc_reach *reach, const struct goc_g *g, uint64_t *bytes)
{
    uint64_t before = reach->marks.marked_bytes;
    struct goc_object object;
    if (goc_slot_at(&reach->objects, g->addr, &object))
        CF_TRY(goc_mark(&reach->marks, object, OWNER));
    CF_TRY(goc_scan_stack(&reach->scan, g));
    CF_TRY(mark_scanned(reach));
    if (bytes != NULL)
        *bytes += reach->marks.marked_bytes - before;
    return CF_OK;
}

enum cf_status goc_reach_add_pointer(struct goc_reach *reach, cf_addr pointer)
{
    struct goc_object object;
    if (goc_object_at(&reach->objects, pointer, &object))
        CF_TRY(goc_mark(&reach->marks, object, OWNER));
    return goc_marks_spread(&reach->marks, reach->scan.rt->query);
}

bool goc_reach_has(const struct goc_reach *reach, cf_addr addr)
{
    struct goc_object object;
    return !goc_object_at(&reach->objects, addr, &object) ||
           reach->marks.owner_of[goc_object_id(&reach->objects, object)] != 0;
}

bool goc_reach_is_complete(const struct goc_reach *reach)
{
    return !reach->objects.incomplete && !reach->scan.incomplete && !goc_goroutines(reach->scan.rt)->incomplete;
}
