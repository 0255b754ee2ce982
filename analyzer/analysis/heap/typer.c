#include "analyzer/analysis/heap/typer.h"

#include "analyzer/analysis/heap/fit.h"

enum cf_status goc_typer_init(struct goc_typer *typer, struct goc_object_layouts *layouts,
                              const struct goc_objects *objects, const struct cf_progress *progress)
{
    *typer = (struct goc_typer){ .layouts = layouts, .objects = objects, .progress = progress };
    struct goc_id_entry *entries = typer->entries =
        cf_arena_table(layouts->arena, objects->id_count + 1, sizeof *entries);
    CF_TRY(entries != NULL ? goc_marks_init(&typer->marks, objects, entries) : CF_NO_MEMORY);
    CF_TRY(goc_id_table_init(&typer->tags, layouts->arena, objects->id_count, &entries->tag, sizeof *entries));
    typer->seen = CF_NEW(&typer->arena, uint64_t *, objects->spans.len);
    typer->dynamic_types = CF_NEW(&typer->arena, struct goc_known_word, GOC_KNOWN_WORDS);
    typer->tiny_bytes = CF_NEW(layouts->arena, uint16_t *, objects->spans.len);
    return typer->tiny_bytes != NULL && typer->seen != NULL && typer->dynamic_types != NULL ? CF_OK : CF_NO_MEMORY;
}

void goc_typer_fini(struct goc_typer *typer)
{
    cf_arena_fini(&typer->marks.arena);
    cf_arena_fini(&typer->arena);
}

bool goc_typer_could_read(struct goc_typer *typer, enum cf_status status, cf_addr addr)
{
    if (status == CF_NOT_DUMPED || status == CF_TRUNCATED)
        cf_damage_note(typer->layouts->rt->query->damage, status, addr, "what tells an object's type");
    typer->layouts->out_of_memory |= status == CF_NO_MEMORY;
    return status == CF_OK;
}

void goc_typer_add_view(struct goc_typer *typer, struct goc_object object, struct goc_view view)
{
    const struct goc_heap_span *span = goc_span_of(typer->objects, object);
    if (span->bytes == NULL || view.count == 0 || (view.layout->slots.len == 0 && view.layout->role != GOC_MAP))
        return;
    __builtin_prefetch(span->bytes + (view.addr - span->start));
    goc_typer_check(typer, CF_PUSH(&typer->arena, &typer->views, (struct goc_waiting_view){ view, object.span }));
}

/* An object that is not marked yet is scanned when it is. */
static void assign_whole(struct goc_typer *typer, struct goc_object object, struct goc_object_layout *layout)
{
    const struct goc_objects *objects = typer->objects;
    uint32_t id = goc_object_id(objects, object);
    goc_set_tag(typer, id, goc_whole_tag(layout));
    if (layout->role == GOC_MAP)
        goc_typer_add_view(typer, object, (struct goc_view){ goc_object_addr(objects, object), layout, 1 });
    else if (layout->slots.len > 0 && goc_span_of(objects, object)->bytes != NULL &&
             goc_id_get(&typer->marks.owners, id) != 0)
        goc_queue_add(&typer->marks.queue, object);
}

/* An allocation header overrules the pointer's type, which only tells whether the object is a slice's or a map's. */
static bool assign_by_header(struct goc_typer *typer, struct goc_object object, struct goc_view view)
{
    const struct goc_heap_span *span = goc_span_of(typer->objects, object);
    const struct goc_header_type *header = span->types[object.slot];
    if (header == NULL || header->descriptor == 0 || (view.layout != NULL && view.layout->role > GOC_ELEMENTS))
        return false;
    if (goc_id_get(&typer->tags, span->first_id + object.slot) % 2 == 1)
        return true;
    struct goc_object_layout *layout =
        goc_value_layout(typer->layouts, goc_type_of_descriptor(typer->layouts->rt->types, header->descriptor));
    uint64_t count = layout != NULL ? (span->object_size - span->header_size) / layout->size : 0;
    if (count > 1 ||
        (count == 1 && view.layout != NULL && view.layout->role == GOC_ELEMENTS && view.layout->size == layout->size))
        layout = goc_array_layout(typer->layouts, layout);
    if (count == 0 || layout == NULL)
        return false;
    assign_whole(typer, object, layout);
    return true;
}

static void assign_tiny(struct goc_typer *typer, struct goc_object object, const struct goc_object_layout *layout,
                        unsigned offset, unsigned size)
{
    const struct goc_heap_span *span = goc_span_of(typer->objects, object);
    uint32_t id = span->first_id + object.slot;
    uint32_t tag = goc_id_get(&typer->tags, id);
    uint16_t **masks = &typer->tiny_bytes[object.span];
    if (*masks == NULL)
        *masks = CF_NEW(typer->layouts->arena, uint16_t, span->slots);
    if (!goc_typer_check(typer, *masks != NULL ? CF_OK : CF_NO_MEMORY) || size == 0 || tag % 2 == 1)
        return;
    unsigned before = (*masks)[object.slot];
    unsigned bytes = ((1U << size) - 1) << offset;
    if (before == 0 || ((before & ~bytes) == 0 && layout->weight > goc_layout_of_tag(typer->layouts, tag)->weight))
        goc_set_tag(typer, id, layout->id * 2);
    else if ((before & bytes) == 0)
        goc_typer_check(typer, CF_PUSH(typer->layouts->arena, &typer->pieces,
                                       (struct goc_tiny_piece){ id, layout->id, (uint16_t)offset, (uint16_t)size }));
    (*masks)[object.slot] = (uint16_t)(before | bytes);
}

/* The walk takes all of an array's room for elements. Other things may lie past a slice, as in a struct. */
static bool hides_more(const struct goc_heap_span *span, struct goc_view view, uint64_t room)
{
    uint64_t extent = view.count * view.layout->size;
    if (view.layout->role != GOC_ELEMENTS || view.layout->slots.len == 0 || span->bytes == NULL ||
        room - extent < view.layout->size)
        return false;
    return !goc_is_zero(span->bytes + (view.addr - span->start) + extent, room - extent);
}

/*
 * A pointer may lead to a field or an element, so an object can be seen as many types. The heaviest view that fills it
 * names it. A smaller view is followed too, unless such a one covers it.
 */
void goc_typer_assign(struct goc_typer *typer, struct goc_object object, struct goc_view view)
{
    const struct goc_heap_span *span = goc_span_of(typer->objects, object);
    if (span->bits_source == GOC_BITS_OF_TYPE && !typer->guessing && assign_by_header(typer, object, view))
        return;
    struct goc_object_layout *layout = view.layout;
    uint32_t id = span->first_id + object.slot;
    uint32_t tag = goc_id_get(&typer->tags, id);
    uint64_t offset = view.addr - goc_object_addr(typer->objects, object);
    uint64_t size = span->object_size - span->header_size;
    if (layout == NULL || tag == goc_whole_tag(layout) || !cf_fits(offset, layout->size, size))
        return;
    uint64_t extent;
    if (__builtin_mul_overflow(view.count, layout->size, &extent) || extent > size - offset) {
        view.count = (size - offset) / layout->size;
        extent = view.count * layout->size;
    }
    if (goc_is_tiny(span) && extent < GOC_TINY_SIZE) {
        assign_tiny(typer, object, layout, (unsigned)offset, (unsigned)extent);
        return;
    }
    bool whole = offset == 0 &&
                 (layout->role > GOC_ELEMENTS || (goc_nearly_fills(extent, size) && !hides_more(span, view, size)));
    if (typer->guessing && (!whole || (layout->slots.len > 0 && !span->has_pointers)))
        return;
    const struct goc_object_layout *known = tag % 2 == 1 ? goc_layout_of_tag(typer->layouts, tag) : NULL;
    if (whole && (known == NULL || layout->weight > known->weight)) {
        assign_whole(typer, object, layout);
    } else if (known == NULL || (known->role == GOC_ONE_VALUE && offset + extent > known->size)) {
        /* Part of a slice gives the type of the whole array; a pointer to a field does not give the struct's. */
        if (tag == 0 && layout->role == GOC_ELEMENTS)
            goc_set_tag(typer, id, layout->id * 2);
        if (layout->role != GOC_MAP)
            goc_typer_add_view(typer, object, view);
    }
}

void goc_typer_visit(struct goc_typer *typer, struct goc_view view)
{
    struct goc_object object;
    if (goc_object_at(typer->objects, view.addr, &object))
        goc_typer_assign(typer, object, view);
    else if (goc_range_has(typer->outside, view.addr) && view.layout != NULL)
        goc_typer_check(typer, CF_PUSH(&typer->arena, &typer->outside_views, view));
}
