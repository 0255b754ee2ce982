#include "analyzer/analysis/heap/slices.h"

static const struct goc_slot *header_at(struct goc_object_layout *layout, uint64_t offset)
{
    if (layout == NULL || ((layout->role == GOC_ONE_VALUE || layout->role == GOC_CLOSURE) && offset >= layout->size))
        return NULL;
    const struct goc_slot *slot = goc_slot_of(layout, offset);
    bool is_string = slot != NULL && slot->kind == GOC_SLOT_COUNTED && slot->type == NULL;
    return is_string || (slot != NULL && slot->kind == GOC_SLOT_SLICE) ? slot : NULL;
}

static bool make_window(const struct goc_census *census, const struct goc_slot *slot, const uint64_t header[3],
                        struct goc_object array, struct goc_window *out)
{
    const struct goc_heap_span *span = goc_span_of(&census->objects, array);
    uint64_t room = span->object_size - span->header_size;
    uint64_t offset = header[0] - goc_object_addr(&census->objects, array);
    uint64_t size = slot->type != NULL ? CF_MAX(slot->type->size, 1) : 1;
    uint64_t capacity = slot->type != NULL ? header[2] : header[1];
    if (offset > room || header[1] > capacity || capacity > (room - offset) / size)
        return false;
    *out = (struct goc_window){ offset, header[1] * size, capacity * size, header[1], slot->type == NULL };
    return true;
}

bool goc_window_in_object(const struct goc_census *census, struct goc_object holder, uint32_t word,
                          struct goc_object array, struct goc_window *out)
{
    const struct goc_objects *objects = &census->objects;
    const struct goc_heap_span *span = goc_span_of(objects, holder);
    uint64_t offset = (uint64_t)word * objects->word_size;
    const struct goc_slot *slot = header_at(
        goc_layout_of_tag(&census->layouts, goc_id_get(census->tags, goc_object_id(objects, holder))), offset);
    uint64_t words = slot != NULL && slot->type != NULL ? 3 : 2;
    if (slot == NULL || !cf_fits(offset, words * objects->word_size, span->object_size - span->header_size))
        return false;
    uint64_t header[3] = { 0 };
    for (uint64_t i = 0; i < words; i++)
        header[i] = goc_heap_word(objects, span->bytes + holder.slot * span->object_size + span->header_size, word + i);
    return make_window(census, slot, header, array, out);
}

bool goc_window_in_root(const struct goc_census *census, const struct goc_root_ref *ref, struct goc_window *out)
{
    const struct goc_slot *slot = ref->origin != NULL ? header_at(ref->origin->layout, ref->offset) : NULL;
    const uint64_t header[] = { goc_object_addr(&census->objects, ref->object) + ref->inner, ref->length,
                                ref->capacity };
    return slot != NULL && ref->length != UINT32_MAX && make_window(census, slot, header, ref->object, out);
}

struct goc_window goc_window_of_array(const struct goc_census *census, struct goc_object array)
{
    struct goc_window window = GOC_WHOLE_WINDOW;
    uint32_t id = goc_object_id(&census->objects, array);
    struct goc_back_link link = goc_link_of(census->links, id);
    if (goc_layout_of_id(census, id)->role != GOC_ELEMENTS || link.joined || link.word == GOC_FAR_WORD)
        return window;
    if (link.by_root)
        goc_window_in_root(census, goc_ref_holding(census, id), &window);
    else
        goc_window_in_object(census, goc_object_of_id(&census->objects, link.from), link.word, array, &window);
    return window;
}
