/* Where each kind of slot leads, and with what type. */
#include "analyzer/analysis/heap/typer.h"
#include "analyzer/runtime/data/channel.h"
#include "analyzer/runtime/data/interface.h"

enum {
    SLOTS_PER_TURN = 64 /* of a long array, so that few views wait */
};

struct map_walk {
    struct goc_typer *typer;
    const struct goc_object_layout *map;
};

/* Ends the walk at storage that does not fit its object, which bounds it in a damaged map. */
static enum cf_status visit_storage(void *context, enum goc_map_part part, cf_addr addr, uint64_t size)
{
    const struct map_walk *walk = context;
    struct goc_typer *typer = walk->typer;
    struct goc_object object;
    uint64_t room = goc_range_has(typer->outside, addr) ? CF_MIN(size, typer->outside.end - addr) : 0;
    if (goc_object_at(typer->objects, addr, &object))
        room = goc_room_from(typer->objects, object, addr);
    struct goc_object_layout *layout = walk->map->derived[part == GOC_MAP_GROUPS];
    if (size > room || layout == NULL)
        return CF_INVALID;
    /* All of the room, since spare buckets follow those in use. */
    if (part != GOC_MAP_HEADER)
        goc_typer_visit(typer, (struct goc_view){ addr, layout, room / layout->size });
    return CF_OK;
}

void goc_typer_walk_map(struct goc_typer *typer, struct goc_view map)
{
    struct map_walk walk = { typer, map.layout };
    struct goc_map_visitor visitor = { .storage = visit_storage, .context = &walk };
    /* What a broken map leads to stays untyped. */
    goc_typer_could_read(typer, goc_map_walk(typer->layouts->rt, map.layout->type, map.addr, &visitor), map.addr);
}

/* The one slot of a value that an interface holds in its second word; NULL for any other. */
static struct goc_slot *direct_slot(const struct goc_known_word *known)
{
    const struct goc_object_layout *layout = known->layout;
    bool has_one = known->direct && layout != NULL && layout->slots.len == 1;
    return has_one && layout->slots.items[0].kind != GOC_SLOT_NESTED ? layout->slots.items : NULL;
}

static struct goc_known_word read_first_word(struct goc_typer *typer, bool has_methods, cf_addr first)
{
    struct goc_dynamic dynamic;
    if (!goc_typer_could_read(typer, goc_dynamic_type(typer->layouts->rt, has_methods, first, &dynamic), first))
        return (struct goc_known_word){ first };
    struct goc_object_layout *layout = goc_value_layout(typer->layouts, dynamic.type);
    struct goc_known_word known = { first, layout, dynamic.direct ? NULL : layout, dynamic.direct };
    struct goc_slot *slot = direct_slot(&known);
    if (slot != NULL && slot->kind == GOC_SLOT_POINTER)
        known.pointee = slot->target != NULL ? slot->target : goc_resolve_slot(typer->layouts, slot);
    return known;
}

static void follow_interface(struct goc_typer *typer, bool has_methods, const uint8_t *word, cf_addr value)
{
    cf_addr first = goc_heap_word(typer->objects, word - typer->objects->word_size, 0);
    struct goc_known_word *known = goc_known_word(typer, first);
    if (known->word != first)
        *known = read_first_word(typer, has_methods, first);
    if (known->pointee != NULL)
        goc_typer_visit(typer, (struct goc_view){ value, known->pointee, 1 });
    else if (direct_slot(known) != NULL)
        goc_typer_follow(typer, direct_slot(known), word);
}

/* A channel knows its own element type, also where the pointer to it does not. */
static void follow_channel(struct goc_typer *typer, cf_addr addr)
{
    struct goc_runtime *rt = typer->layouts->rt;
    struct goc_channel channel;
    if (!goc_typer_could_read(typer, goc_read_channel(rt, addr, &channel), addr))
        return;
    struct goc_object_layout *layout =
        goc_channel_layout(typer->layouts, goc_type_of_descriptor(rt->types, channel.elem_descriptor));
    if (layout == NULL)
        return;
    goc_typer_visit(typer, (struct goc_view){ addr, layout, 1 });
    goc_typer_visit(typer, (struct goc_view){ channel.buffer, layout->derived[0], channel.cap });
}

/* Follows a pointer to something whose first bytes tell what it is. */
static void follow_self_describing(struct goc_typer *typer, struct goc_slot *slot, cf_addr addr)
{
    const struct cf_mem *mem = typer->layouts->rt->mem;
    bool func = slot->kind == GOC_SLOT_FUNC;
    struct goc_object object;
    if (!goc_object_at(typer->objects, addr, &object) && !goc_range_has(typer->outside, addr))
        return;
    uint64_t first;
    if (!goc_typer_could_read(typer, cf_mem_uint(mem, addr, func ? mem->word_size : 1, &first), addr))
        return;
    struct goc_object_layout *layout =
        func ? goc_closure_layout(typer->layouts, first) : goc_trie_layout(typer->layouts, slot, first != 0);
    goc_typer_visit(typer, (struct goc_view){ addr, layout, 1 });
}

void goc_typer_follow(struct goc_typer *typer, struct goc_slot *slot, const uint8_t *word)
{
    struct goc_view view = { goc_heap_word(typer->objects, word, 0), slot->target, 1 };
    if (view.addr == 0)
        return;
    switch (slot->kind) {
    case GOC_SLOT_EFACE:
    case GOC_SLOT_IFACE:
        follow_interface(typer, slot->kind == GOC_SLOT_IFACE, word, view.addr);
        return;
    case GOC_SLOT_CHANNEL:
        follow_channel(typer, view.addr);
        return;
    case GOC_SLOT_FUNC:
    case GOC_SLOT_TRIE_NODE:
        follow_self_describing(typer, slot, view.addr);
        return;
    case GOC_SLOT_SLICE:
    case GOC_SLOT_COUNTED:
        view.count = goc_heap_word(typer->objects, word, slot->kind == GOC_SLOT_SLICE ? 2 : 1);
        break;
    default:
        break;
    }
    if (view.layout == NULL)
        view.layout = goc_resolve_slot(typer->layouts, slot);
    goc_typer_visit(typer, view);
}

/* A view of a part sets no tag that would end a cycle, so each word is followed only once. */
static bool is_first_visit(struct goc_typer *typer, uint32_t index, uint64_t offset)
{
    const struct goc_heap_span *span = &typer->objects->spans.items[index];
    unsigned word_size = typer->objects->word_size;
    uint64_t **seen = &typer->seen[index];
    if (*seen == NULL)
        *seen = goc_new_bits(&typer->arena, (uint32_t)(span->slots * span->object_size / word_size));
    uint32_t word = (uint32_t)(offset / word_size);
    if (!goc_typer_check(typer, *seen != NULL ? CF_OK : CF_NO_MEMORY) || goc_bit(*seen, word))
        return false;
    goc_set_bit(*seen, word);
    return true;
}

/* False if it found nothing new. */
static bool scan_values(struct goc_typer *typer, uint32_t index, struct goc_view view)
{
    const struct goc_heap_span *span = &typer->objects->spans.items[index];
    uint64_t offset = view.addr - span->start;
    bool found_new = false;
    for (uint64_t i = 0; i < view.count; i++, offset += view.layout->size) {
        CF_EACH (slot, &view.layout->slots) {
            uint64_t at = offset + slot->offset;
            if (slot->kind == GOC_SLOT_NESTED)
                goc_typer_add_view(typer, (struct goc_object){ index },
                                   (struct goc_view){ span->start + at, slot->target, slot->count });
            else if (is_first_visit(typer, index, at))
                goc_typer_follow(typer, slot, span->bytes + at);
            else
                continue;
            found_new = true;
        }
    }
    return found_new;
}

void goc_typer_scan_view(struct goc_typer *typer)
{
    struct goc_waiting_view *last = &typer->views.items[typer->views.len - 1];
    struct goc_view part = last->view;
    if (part.layout->role == GOC_MAP) {
        typer->views.len--;
        goc_typer_walk_map(typer, part);
        return;
    }
    part.count = CF_MIN(part.count, SLOTS_PER_TURN / (uint32_t)part.layout->slots.len + 1);
    last->view.addr += part.count * part.layout->size;
    last->view.count -= part.count;
    bool more = last->view.count > 0;
    typer->views.len -= !more;
    /* Slices of one array share their end: if this part was followed before, so was the rest. */
    if (!scan_values(typer, last->span, part) && more)
        typer->views.len--;
}
