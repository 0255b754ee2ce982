/* The heap profile marks each object that it samples, so its stacks can be told apart by suspect. */
#include "analyzer/analysis/heap/spell.h"
#include "analyzer/analysis/heap/suspect_map.h"
#include "analyzer/runtime/heap/specials.h"
#include "analyzer/runtime/stack/callers.h"
#include "analyzer/snapshot/authorship.h"

enum {
    USUAL_SAMPLING_RATE = 512 << 10
};

struct site {
    cf_addr bucket;
    uint64_t bytes; /* that its samples stand for */
};

struct tally {
    const struct goc_suspect_map *suspect_map;
    struct cf_map sites[GOC_MAX_SUSPECTS + 1];
    struct site best[GOC_MAX_SUSPECTS + 1];
};

static enum cf_status count_sample(void *context, cf_addr addr, cf_addr bucket)
{
    struct tally *tally = context;
    const struct goc_spanning_tree *spanning = tally->suspect_map->suspects->spanning;
    const struct goc_objects *objects = &spanning->census->objects;
    struct goc_object object;
    if (!goc_slot_at(objects, addr, &object))
        return CF_OK;
    unsigned suspect = tally->suspect_map->suspect_of[goc_node_of_id(spanning, goc_object_id(objects, object))];
    struct cf_arena *arena = tally->suspect_map->query->arena;
    struct site *site = cf_map_get(&tally->sites[suspect], bucket);
    if (site == NULL) {
        site = CF_NEW(arena, struct site, 1);
        CF_TRY(site != NULL ? cf_map_put(arena, &tally->sites[suspect], bucket, site) : CF_NO_MEMORY);
    }
    *site =
        (struct site){ bucket, site->bytes + CF_MAX(goc_span_of(objects, object)->object_size, USUAL_SAMPLING_RATE) };
    if (site->bytes > tally->best[suspect].bytes)
        tally->best[suspect] = *site;
    return CF_OK;
}

/* The innermost call outside the standard library, or else outside the runtime. */
static const struct goc_location *allocating_call(struct goc_runtime *rt, cf_addr addr)
{
    struct goc_value bucket = goc_struct_at(rt, "runtime.bucket", addr);
    uint64_t depth;
    struct goc_recorded_pcs stack;
    if (addr == 0 || goc_read_uint(goc_field(bucket, "nstk"), &depth) != CF_OK ||
        goc_recorded_pcs_read(rt->mem, addr + bucket.type->size, depth, &stack) != CF_OK)
        return NULL;
    struct goc_callers callers;
    goc_callers_of_calls(rt, stack.pcs, stack.len, &callers);
    const struct goc_location *library = NULL;
    for (size_t i = 0; i < callers.len; i++) {
        const struct goc_location *call = callers.calls[i];
        if (call->function == NULL || goc_is_runtime_location(call))
            continue;
        if (!goc_is_standard_name(call->function))
            return call;
        library = library != NULL ? library : call;
    }
    return library;
}

enum cf_status goc_find_allocation_sites(const struct goc_suspect_map *suspect_map)
{
    const struct goc_census *census = suspect_map->suspects->spanning->census;
    struct tally tally = { suspect_map };
    /* Damage to these records was noted when the finalizers among them were read. */
    if (goc_each_sampled_object(census->layouts.rt, &census->objects, count_sample, &tally) == CF_NO_MEMORY)
        return CF_NO_MEMORY;
    for (size_t i = 0; i < suspect_map->suspects->all.len; i++)
        suspect_map->suspects->all.items[i].allocated_at =
            allocating_call(census->layouts.rt, tally.best[i + 1].bucket);
    return CF_OK;
}
