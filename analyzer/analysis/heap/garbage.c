#include "analyzer/analysis/heap/garbage.h"

#include "analyzer/analysis/heap/fit.h"

struct dead_search {
    const struct goc_census *census;
    struct goc_object_layout *layout;
    uint64_t slot_size; /* the size class that the allocator would take */
    goc_object_visitor *visit;
    void *context;
};

static bool could_hold(const struct goc_heap_span *span, const struct goc_object_layout *layout)
{
    uint64_t room = span->object_size - span->header_size;
    return layout->size <= room && goc_nearly_fills(layout->size, room) &&
           (span->has_pointers || layout->slots.len == 0);
}

static enum cf_status search_span(const struct dead_search *s, uint32_t index)
{
    const struct goc_objects *objects = &s->census->objects;
    const struct goc_heap_span *span = &objects->spans.items[index];
    const uint8_t *bytes;
    if (cf_mem_view(s->census->layouts.rt->mem, span->start, span->slots * span->object_size, &bytes) != CF_OK)
        return cf_damage_note(s->census->layouts.rt->query->damage, CF_NOT_DUMPED, span->start, "span's objects");
    for (uint32_t i = 0; i < span->slots; i++, bytes += span->object_size) {
        struct goc_object slot = { index, i };
        if (goc_is_live(s->census, span->first_id + i) || goc_is_zero(bytes + span->header_size, s->layout->size))
            continue;
        struct goc_heap_object object = { slot, goc_object_addr(objects, slot), span->object_size,
                                          goc_slot_is_allocated(span, i) ? GOC_GARBAGE : GOC_FREED };
        cf_addr header = span->header_size != 0 ? goc_heap_word(objects, bytes, 0) : 0;
        if (span->bits_source == GOC_BITS_OF_TYPE && span->types[i] != NULL)
            header = span->types[i]->descriptor;
        object.guessed = header == 0 || s->layout->type->descriptor == 0;
        if (object.guessed
                ? goc_object_fits(&s->census->layouts, objects, slot, s->layout, bytes + span->header_size, 1)
                : header == s->layout->type->descriptor)
            CF_TRY(s->visit(s->context, &object));
    }
    return CF_OK;
}

static enum cf_status search(struct goc_query *query, struct dead_search *s)
{
    const struct goc_objects *objects = &s->census->objects;
    CF_EACH (span, &objects->spans) {
        if (could_hold(span, s->layout))
            s->slot_size = CF_MIN(s->slot_size, span->object_size);
    }
    for (uint32_t i = 0; i < objects->spans.len; i++) {
        const struct goc_heap_span *span = &objects->spans.items[i];
        if (span->object_size == s->slot_size && could_hold(span, s->layout))
            CF_TRY(search_span(s, i));
        CF_TRY(goc_spend(query, 1));
    }
    return CF_OK;
}

enum cf_status goc_each_dead_object(struct goc_query *query, const struct goc_census *census,
                                    const struct goc_type *type, goc_object_visitor *visit, void *context)
{
    struct goc_object_layouts layouts = { .rt = census->layouts.rt, .arena = query->arena };
    struct dead_search s = { census, goc_value_layout(&layouts, type), UINT64_MAX, visit, context };
    if (layouts.out_of_memory)
        return CF_NO_MEMORY;
    return s.layout != NULL ? search(query, &s) : CF_OK;
}
