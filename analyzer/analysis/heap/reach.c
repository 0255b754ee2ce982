#include "analyzer/analysis/heap/reach.h"

#include "analyzer/analysis/heap/graph.h"
#include "analyzer/analysis/heap/id_table.h"
#include "analyzer/analysis/heap/queue.h"
#include "analyzer/runtime/heap/stack_roots.h"

struct goc_reach {
    struct cf_arena arena;
    struct goc_objects objects;
    struct goc_root_scan scan;
    uint64_t *marked; /* a bit per id */
    uint64_t marked_bytes;
    struct goc_object_queue queue;
};

static inline void mark(struct goc_reach *reach, struct goc_object object)
{
    const struct goc_heap_span *span = goc_span_of(&reach->objects, object);
    if (goc_bit(reach->marked, span->first_id + object.slot))
        return;
    goc_set_bit(reach->marked, span->first_id + object.slot);
    reach->marked_bytes += span->object_size;
    if (span->bytes != NULL)
        goc_queue_add(&reach->queue, object);
}

static enum cf_status spread(struct goc_reach *reach)
{
    for (struct goc_object object; goc_queue_take(&reach->queue, &object);) {
        uint32_t word = 0;
        do {
            struct goc_pointer_run run = goc_pointer_run(&reach->objects, object, word);
            struct goc_object target;
            for (unsigned index; goc_run_next(&reach->objects, &run, &index, &target);)
                mark(reach, target);
            word = run.next;
        } while (word != 0);
        CF_TRY(goc_spend(reach->scan.rt->query, 1));
    }
    return goc_query_status(reach->scan.rt->query);
}

static enum cf_status mark_scanned(struct goc_reach *reach)
{
    CF_EACH (pointer, &reach->scan.pointers) {
        struct goc_object object;
        if (goc_object_at(&reach->objects, pointer->value, &object))
            mark(reach, object);
    }
    return spread(reach);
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
    CF_TRY(goc_queue_init(&reach->queue, &reach->objects, &reach->arena));
    reach->marked = goc_new_bits(&reach->arena, reach->objects.id_count);
    if (reach->marked == NULL)
        return CF_NO_MEMORY;
    for (size_t i = 0; i < count; i++) {
        struct goc_object object;
        if (goc_object_at(&reach->objects, opaque[i], &object))
            goc_set_bit(reach->marked, goc_object_id(&reach->objects, object));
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
    cf_arena_fini(&reach->scan.arena);
    cf_arena_fini(&reach->arena);
    free(reach);
}

enum cf_status goc_reach_add(struct goc_reach *reach, const struct goc_g *g, uint64_t *bytes)
{
    uint64_t before = reach->marked_bytes;
    struct goc_object object;
    if (goc_slot_at(&reach->objects, g->addr, &object))
        mark(reach, object);
    CF_TRY(goc_scan_stack(&reach->scan, g));
    CF_TRY(mark_scanned(reach));
    if (bytes != NULL)
        *bytes += reach->marked_bytes - before;
    return CF_OK;
}

enum cf_status goc_reach_add_pointer(struct goc_reach *reach, cf_addr pointer)
{
    struct goc_object object;
    if (goc_object_at(&reach->objects, pointer, &object))
        mark(reach, object);
    return spread(reach);
}

bool goc_reach_has(const struct goc_reach *reach, cf_addr addr)
{
    struct goc_object object;
    return !goc_object_at(&reach->objects, addr, &object) ||
           goc_bit(reach->marked, goc_object_id(&reach->objects, object));
}

bool goc_reach_is_complete(const struct goc_reach *reach)
{
    return !reach->objects.incomplete && !reach->scan.incomplete && !goc_goroutines(reach->scan.rt)->incomplete;
}
