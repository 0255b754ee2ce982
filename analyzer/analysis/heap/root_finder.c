#include "analyzer/analysis/heap/root_finder.h"

enum {
    MAP_HEADER_SIZE = 32 /* in any release, up to its last pointer to storage */
};

enum cf_status goc_root_named(struct goc_root_finder *f, const char *name, enum goc_root_kind kind, uint32_t *out)
{
    const struct cf_interned *known =
        name != NULL ? cf_intern(&f->scan.arena, &f->names, name, strlen(name), NULL) : NULL;
    if (known == NULL)
        return CF_NO_MEMORY;
    *out = (uint32_t)known->index;
    if (*out < f->root_set->all.len)
        return CF_OK;
    char *plain = cf_arena_copy(f->arena, name, known->size);
    if (plain == NULL)
        return CF_NO_MEMORY;
    goc_unescape_name(plain);
    return CF_PUSH(f->arena, &f->root_set->all, (struct goc_root){ .name = plain, .kind = kind });
}

enum cf_status goc_begin_attributing(struct goc_root_finder *f, struct goc_range scanned)
{
    f->typer->outside = scanned;
    f->attributions.len = 0;
    for (size_t i = 0; i < f->scan.pointers.len; i++)
        CF_TRY(CF_PUSH(&f->scan.arena, &f->attributions, (struct goc_attribution){ .root = GOC_NO_ROOT }));
    return CF_OK;
}

size_t goc_first_pointer_from(const struct goc_root_scan *scan, cf_addr addr)
{
    size_t low = 0;
    for (size_t high = scan->pointers.len; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (scan->pointers.items[middle].at < addr)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

enum cf_status goc_adopt_outside_views(struct goc_root_finder *f, const struct goc_attribution *from)
{
    struct goc_typer *typer = f->typer;
    for (size_t i = 0; i < typer->outside_views.len; i++) {
        struct goc_view view = typer->outside_views.items[i];
        uint64_t size = view.layout->size * CF_MIN(view.count, (typer->outside.end - view.addr) / view.layout->size);
        if (view.layout->role == GOC_MAP) {
            goc_typer_walk_map(typer, view);
            size = MAP_HEADER_SIZE;
        }
        struct goc_origin *origin = CF_NEW(f->arena, struct goc_origin, 1);
        if (origin == NULL)
            return CF_NO_MEMORY;
        *origin = (struct goc_origin){ from->origin, from->offset, NULL, view.layout,
                                       view.layout->role == GOC_MAP ? view.addr : 0 };
        CF_TRY(CF_PUSH(&f->scan.arena, &f->regions,
                       (struct goc_typed_region){ { view.addr, view.addr + size }, view.addr, origin, from->root }));
    }
    typer->outside_views.len = 0;
    return CF_OK;
}

/* A word of a variable that the compiler may have spread over the frame; `fallback` if it is gone. */
static uint64_t variable_word(const struct goc_root_finder *f, const struct goc_variable *variable, cf_addr cfa,
                              uint64_t offset, uint64_t fallback)
{
    uint64_t value;
    for (size_t i = 0; i < variable->piece_count && !variable->doubtful; i++) {
        const struct goc_piece *piece = &variable->pieces[i];
        if (goc_piece_has_slot(piece) && offset - piece->offset < piece->size &&
            cf_mem_word(f->rt->mem, cfa + (uint64_t)goc_piece_slot(piece) + offset - piece->offset, &value) == CF_OK)
            return value;
    }
    return fallback;
}

/* `word` is the slot's own, with its neighbours around it. */
static void follow(struct goc_root_finder *f, struct goc_attribution *known, struct goc_slot *slot, const uint8_t *word)
{
    if (slot->kind == GOC_SLOT_SLICE || slot->kind == GOC_SLOT_COUNTED) {
        uint64_t length = goc_heap_word(f->scan.objects, word, 1);
        uint64_t capacity = slot->kind == GOC_SLOT_SLICE ? goc_heap_word(f->scan.objects, word, 2) : length;
        known->measured = CF_MAX(length, capacity) < UINT32_MAX;
        known->length = (uint32_t)length;
        known->capacity = (uint32_t)capacity;
    }
    goc_typer_follow(f->typer, slot, word);
}

static void follow_in_variable(struct goc_root_finder *f, struct goc_attribution *known, struct goc_slot *slot,
                               const struct goc_variable *variable, cf_addr cfa, cf_addr value)
{
    uint64_t offset = known->offset;
    size_t word = f->rt->mem->word_size;
    uint64_t length = variable_word(f, variable, cfa, offset + word, UINT64_MAX);
    const uint64_t values[] = { variable_word(f, variable, cfa, offset - word, 0), value, length,
                                variable_word(f, variable, cfa, offset + 2 * word, length) };
    uint8_t bytes[sizeof values];
    for (size_t i = 0; i < CF_COUNT(values); i++)
        cf_encode_uint(bytes + i * word, word, f->rt->mem->big_endian, values[i]);
    follow(f, known, slot, bytes + word);
}

static bool view_region(struct goc_root_finder *f, struct goc_typed_region region, const uint8_t **out)
{
    enum cf_status status = cf_mem_view(f->rt->mem, region.base, region.range.end - region.base, out);
    return goc_typer_could_read(f->typer, status, region.base);
}

enum cf_status goc_attribute(struct goc_root_finder *f, struct goc_typed_region region,
                             const struct goc_variable *variable, cf_addr cfa)
{
    const uint8_t *bytes = NULL;
    for (size_t i = goc_first_pointer_from(&f->scan, region.range.start);
         i < f->scan.pointers.len && f->scan.pointers.items[i].at < region.range.end; i++) {
        struct goc_attribution *known = &f->attributions.items[i];
        uint64_t offset = f->scan.pointers.items[i].at - region.base;
        if (known->origin != NULL)
            continue;
        *known = (struct goc_attribution){ region.origin, (uint32_t)offset, region.root };
        struct goc_slot *slot = goc_slot_of(region.origin->layout, offset);
        if (slot != NULL && variable != NULL)
            follow_in_variable(f, known, slot, variable, cfa, f->scan.pointers.items[i].value);
        else if (slot != NULL && (bytes != NULL || view_region(f, region, &bytes)))
            follow(f, known, slot, bytes + offset);
        CF_TRY(goc_adopt_outside_views(f, known));
    }
    return CF_OK;
}

enum cf_status goc_attribute_regions(struct goc_root_finder *f)
{
    for (size_t i = 0; i < f->regions.len; i++)
        CF_TRY(goc_attribute(f, f->regions.items[i], NULL, 0));
    f->regions.len = 0;
    return CF_OK;
}

enum cf_status goc_add_root_ref(struct goc_root_finder *f, size_t index, struct goc_attribution known)
{
    const struct goc_root_pointer *pointer = &f->scan.pointers.items[index];
    struct goc_root_ref ref = { .at = pointer->at, .origin = known.origin, .offset = known.offset, .root = known.root };
    ref.length = known.measured ? known.length : UINT32_MAX;
    ref.capacity = known.capacity;
    ref.unsure = pointer->unsure && known.origin == NULL;
    if (!goc_object_at(f->scan.objects, pointer->value, &ref.object))
        return CF_OK;
    ref.inner = (uint32_t)(pointer->value - goc_object_addr(f->scan.objects, ref.object));
    return CF_PUSH(f->arena, &f->root_set->refs, ref);
}
