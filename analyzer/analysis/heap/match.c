#include "analyzer/analysis/heap/match.h"

#include "analyzer/analysis/heap/fit.h"

enum {
    DEPTH = 3,
    ELEMENTS_TRIED = 2,
    WEIGHT_OF_KNOWN_TYPE = 3,
};

static bool values_match(struct goc_matcher *m, cf_addr addr, struct goc_object_layout *layout, unsigned depth);

struct map_match {
    struct goc_matcher *matcher;
    const struct goc_object_layout *groups;
    unsigned depth;
};

/* Judges the first groups, and ends the walk: with CF_CANCELLED if they match. */
static enum cf_status match_groups(void *context, enum goc_map_part part, cf_addr addr, uint64_t size)
{
    const struct map_match *map = context;
    const struct goc_census *census = map->matcher->census;
    struct goc_object object;
    if (part != GOC_MAP_GROUPS)
        return CF_OK;
    if (!goc_object_at(&census->objects, addr, &object) || addr != goc_object_addr(&census->objects, object))
        return CF_INVALID;
    const struct goc_heap_span *span = goc_span_of(&census->objects, object);
    const struct goc_object_layout *known = goc_layout_of_object(census, object);
    uint64_t room = span->object_size - span->header_size;
    struct goc_object_layout group = *map->groups;
    group.type = group.map->group;
    if (size < group.size || size > room || !goc_nearly_fills(size, room) ||
        (known != NULL && known->name != group.name))
        return CF_INVALID;
    map->matcher->evidence++;
    if (span->bytes == NULL)
        return group.slots.len == 0 ? CF_CANCELLED : CF_INVALID;
    return goc_object_fits(&census->layouts, &census->objects, object, &group, span->bytes + (addr - span->start),
                           size / group.size) &&
                   values_match(map->matcher, addr, &group, map->depth)
               ? CF_CANCELLED
               : CF_INVALID;
}

static bool map_matches(struct goc_matcher *m, struct goc_object object, struct goc_object_layout *map, unsigned depth)
{
    const struct goc_objects *objects = &m->census->objects;
    if (!goc_could_be_map(objects, object) || map->derived[1] == NULL)
        return false;
    struct map_match context = { m, map->derived[1], depth };
    enum cf_status status = goc_map_walk(m->census->layouts.rt, map->type, goc_object_addr(objects, object),
                                         &(struct goc_map_visitor){ .storage = match_groups, .context = &context });
    return status == CF_OK || status == CF_CANCELLED;
}

/* `count` values of `layout` at `addr`, which a pointer leads to. */
static bool target_matches(struct goc_matcher *m, cf_addr addr, struct goc_object_layout *layout, uint64_t count,
                           unsigned depth)
{
    const struct goc_census *census = m->census;
    struct goc_object object;
    if (layout == NULL || count == 0 || !goc_object_at(&census->objects, addr, &object))
        return !goc_is_code(census->layouts.rt->program, addr);
    const struct goc_heap_span *span = goc_span_of(&census->objects, object);
    const struct goc_object_layout *known = goc_layout_of_object(census, object);
    uint64_t room = span->object_size - span->header_size;
    if (layout->role == GOC_ELEMENTS && layout->size == 1)
        return !span->has_pointers;
    if (addr != goc_object_addr(&census->objects, object) || (room == GOC_TINY_SIZE && !span->has_pointers))
        return layout->role != GOC_MAP && (span->has_pointers || layout->slots.len == 0);
    if (known != NULL) {
        m->evidence += WEIGHT_OF_KNOWN_TYPE;
        return known->name == layout->name;
    }
    m->evidence++;
    if (layout->role == GOC_MAP)
        return map_matches(m, object, layout, depth);
    if (count > room / layout->size || !goc_nearly_fills(count * layout->size, room))
        return false;
    if (span->bytes == NULL)
        return layout->slots.len == 0;
    if (!goc_object_fits(&census->layouts, &census->objects, object, layout, span->bytes + (addr - span->start), count))
        return false;
    for (uint64_t i = 0; i < CF_MIN(count, ELEMENTS_TRIED); i++) {
        if (!values_match(m, addr + i * layout->size, layout, depth))
            return false;
    }
    return true;
}

/* An itab starts with the address of a type, and a type with its size. Both may also be made at run time. */
static bool interface_matches(struct goc_matcher *m, bool has_methods, cf_addr first)
{
    const struct goc_runtime *rt = m->census->layouts.rt;
    cf_addr leader;
    m->evidence++;
    return cf_mem_word(rt->mem, first, &leader) == CF_OK && goc_is_among_types(rt->program, leader) == has_methods &&
           (has_methods || leader <= UINT32_MAX);
}

static bool slot_matches(struct goc_matcher *m, struct goc_slot *slot, const uint8_t *word, unsigned depth)
{
    struct goc_object_layouts *layouts = &m->census->layouts;
    const struct goc_objects *objects = &m->census->objects;
    cf_addr addr = goc_heap_word(objects, word, 0);
    uint64_t first;
    uint64_t count = 1;
    if (addr == 0)
        return true;
    switch (slot->kind) {
    case GOC_SLOT_CHANNEL:
    case GOC_SLOT_NESTED:
        return true;
    case GOC_SLOT_EFACE:
    case GOC_SLOT_IFACE:
        return interface_matches(m, slot->kind == GOC_SLOT_IFACE, goc_heap_word(objects, word - objects->word_size, 0));
    case GOC_SLOT_FUNC:
        return cf_mem_word(layouts->rt->mem, addr, &first) == CF_OK && goc_is_code(layouts->rt->program, first);
    case GOC_SLOT_TRIE_NODE:
        return cf_mem_uint(layouts->rt->mem, addr, 1, &first) == CF_OK && first <= 1 &&
               target_matches(m, addr, goc_trie_layout(layouts, slot, first != 0), 1, depth);
    case GOC_SLOT_SLICE:
    case GOC_SLOT_COUNTED:
        count = goc_heap_word(objects, word, slot->kind == GOC_SLOT_SLICE ? 2 : 1);
        break;
    default:
        break;
    }
    return target_matches(m, addr, slot->target != NULL ? slot->target : goc_resolve_slot(layouts, slot), count, depth);
}

static bool values_match(struct goc_matcher *m, cf_addr addr, struct goc_object_layout *layout, unsigned depth)
{
    const uint8_t *bytes;
    if (depth >= DEPTH)
        return true;
    if (cf_mem_view(m->census->layouts.rt->mem, addr, layout->size, &bytes) != CF_OK)
        return false;
    CF_EACH (slot, &layout->slots) {
        m->steps++;
        if (!slot_matches(m, slot, bytes + slot->offset, depth + 1))
            return false;
    }
    return true;
}

bool goc_matches(struct goc_matcher *matcher, struct goc_object object, struct goc_object_layout *layout)
{
    matcher->steps++;
    matcher->evidence = 0;
    return target_matches(matcher, goc_object_addr(&matcher->census->objects, object), layout, 1, 0);
}
