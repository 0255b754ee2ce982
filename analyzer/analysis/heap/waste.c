#include "analyzer/analysis/heap/waste.h"

#include "analyzer/analysis/heap/entries.h"
#include "analyzer/analysis/heap/node_path.h"
#include "analyzer/analysis/heap/pointers.h"
#include "analyzer/analysis/heap/waste_rows.h"

enum {
    OBJECTS_WORTH_SAMPLING = 200000,
    SAMPLED_BYTES = 256 << 10,
    LEAST_BYTES = 64 << 10,
    LEAST_SHARE = 100, /* of the live heap */
    SMALLEST_MAP = 4096,
    EMPTY_MAP_RATIO = 4, /* a map that has just grown is about 40% full */
    LEAST_CONTEXTS = 100,
    LONGEST_FINALIZER_CYCLE = 16,
};

static enum cf_status add_groups(void *context, enum goc_map_part part, cf_addr addr, uint64_t size)
{
    (void)addr;
    *(uint64_t *)context += part == GOC_MAP_GROUPS ? size : 0;
    return CF_OK;
}

static enum cf_status check_map(struct goc_waste_search *search, const struct goc_heap_node *node, cf_addr map,
                                uint64_t weight)
{
    struct goc_runtime *rt = search->census->layouts.rt;
    const struct goc_map_shape *shape = goc_map_shape(rt, node->layout->type);
    uint64_t length;
    uint64_t size = 0;
    struct goc_map_visitor visitor = { .storage = add_groups, .context = &size };
    if (shape == NULL || goc_map_length(rt, map, &length) != CF_OK || length > UINT32_MAX)
        return CF_OK;
    uint64_t needed = length * shape->group->size / GOC_GROUP_SLOTS;
    if (needed * EMPTY_MAP_RATIO > node->retained || goc_map_walk(rt, node->layout->type, map, &visitor) != CF_OK ||
        size < SMALLEST_MAP || needed * EMPTY_MAP_RATIO > size)
        return CF_OK;
    struct goc_waste *row = goc_waste_row(search, GOC_WASTE_MAP, goc_node_index(search->spanning, node));
    if (row == NULL)
        return CF_NO_MEMORY;
    row->bytes += (size - needed) * weight;
    row->used += length * weight;
    row->count += weight;
    row->estimated |= weight > 1;
    return CF_OK;
}

/*
 * A context that is in use has a goroutine working for it. So there is a leak if a parent has far more children than
 * the process has goroutines.
 */
static enum cf_status check_contexts(struct goc_waste_search *search, const struct goc_heap_node *node)
{
    if (!cf_has_prefix(node->type->bytes, "map[context.canceler]"))
        return CF_OK;
    struct goc_entries children = goc_count_entries(search->spanning, node, UINT64_MAX);
    uint64_t goroutines = goc_goroutines(search->census->layouts.rt)->gs.len;
    if (children.count < CF_MAX(LEAST_CONTEXTS, 4 * goroutines) || children.count < 4 * children.collections)
        return CF_OK;
    struct goc_waste *row = goc_waste_row(search, GOC_WASTE_CONTEXTS, goc_node_index(search->spanning, node));
    if (row == NULL)
        return CF_NO_MEMORY;
    row->bytes = node->retained;
    row->count = children.count;
    return CF_OK;
}

static enum cf_status check_maps(struct goc_waste_search *search, const struct goc_heap_node *node)
{
    uint64_t stride = goc_waste_stride(search, node);
    for (struct goc_members m = goc_sample_of(search->spanning, node, stride); goc_next_member(&m);)
        CF_TRY(check_map(search, node, goc_map_header(search->spanning, m.object), stride));
    CF_TRY(goc_spend(search->query, node->self.objects));
    return check_contexts(search, node);
}

/* The object whose finalizer keeps this one: the runtime treats its fields as roots. `steps` bounds all such walks. */
static bool finalizer_above(const struct goc_census *census, uint64_t *steps, uint32_t *id)
{
    if (!goc_is_live(census, *id))
        return false;
    for (; goc_ref_holding(census, *id) == NULL; --*steps) {
        if (*steps == 0)
            return false;
        *id = goc_link_of(census->links, *id).from;
    }
    struct goc_object owner;
    if (!goc_object_at(&census->objects, goc_ref_holding(census, *id)->at, &owner))
        return false;
    *id = goc_object_id(&census->objects, owner);
    return true;
}

/* Each object of the cycles is counted with an equal part of what finalizers keep through its root node. */
static enum cf_status check_finalizers(struct goc_waste_search *search)
{
    const struct goc_census *census = search->census;
    uint64_t steps = 4 * census->live.objects;
    uint64_t kept = census->root_set.all.items[census->root_set.finalizers].retained.bytes;
    CF_EACH (object, &census->kept_by_finalizers) {
        uint32_t id = goc_object_id(&census->objects, *object);
        uint32_t at = id;
        bool cycle = false;
        for (int i = 0; !cycle && i < LONGEST_FINALIZER_CYCLE && finalizer_above(census, &steps, &at); i++)
            cycle = at == id;
        if (!cycle)
            continue;
        struct goc_waste *row = goc_waste_row(search, GOC_WASTE_FINALIZERS, goc_node_of_id(search->spanning, id));
        if (row == NULL)
            return CF_NO_MEMORY;
        row->count++;
        row->bytes = (uint64_t)((double)kept * (double)row->count / (double)census->kept_by_finalizers.len);
        row->estimated = row->count < census->kept_by_finalizers.len;
    }
    return CF_OK;
}

static int most_bytes_first(const void *left, const void *right)
{
    const struct goc_waste *a = left;
    const struct goc_waste *b = right;
    if (a->bytes != b->bytes)
        return CF_ORDER(b->bytes, a->bytes);
    return a->node != b->node ? CF_ORDER(a->node, b->node) : CF_ORDER(a->kind, b->kind);
}

static enum cf_status keep_row(const struct goc_waste_search *search, struct goc_waste row, struct goc_wastes *out)
{
    struct cf_arena *arena = search->query->arena;
    struct goc_node_path path = { row.node->type->bytes };
    if (row.kind != GOC_WASTE_FINALIZERS)
        CF_TRY(goc_node_path(search->spanning, row.node, arena, &path));
    row.path = path.text;
    row.example = row.example != NULL ? cf_arena_copy(arena, row.example, strlen(row.example)) : NULL;
    return CF_PUSH(arena, &out->all, row);
}

static enum cf_status search_all(struct goc_waste_search *search, struct goc_wastes *out)
{
    uint64_t least = CF_MAX(search->census->live.bytes / LEAST_SHARE, LEAST_BYTES);
    CF_TRY(goc_find_slice_waste(search));
    CF_EACH (node, &search->spanning->tree.all) {
        if (node->retained >= least && goc_collection_of(search->spanning, node) == GOC_COLLECTION_MAP)
            CF_TRY(check_maps(search, node));
    }
    CF_TRY(check_finalizers(search));
    for (size_t i = 0; i < search->rows.cap; i++) {
        const struct goc_waste *row = search->rows.slots[i].value;
        if (row != NULL && row->bytes >= least)
            CF_TRY(keep_row(search, *row, out));
    }
    CF_SORT(&out->all, most_bytes_first);
    out->sampled = search->sampled;
    return CF_OK;
}

enum cf_status goc_find_waste(struct goc_query *query, const struct goc_spanning_tree *spanning, bool thorough,
                              struct goc_wastes *out)
{
    bool whole = thorough || spanning->census->live.objects < OBJECTS_WORTH_SAMPLING;
    struct goc_waste_search search = { query, spanning, spanning->census, .quota = whole ? UINT64_MAX : SAMPLED_BYTES };
    *out = (struct goc_wastes){ 0 };
    enum cf_status status = search_all(&search, out);
    cf_arena_fini(&search.scratch);
    return status;
}
