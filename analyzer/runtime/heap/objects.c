#include "analyzer/runtime/heap/objects.h"

#include "analyzer/runtime/access/value.h"
#include "analyzer/types/descriptor.h"
#include "corefile/base/limits.h"

enum {
    CACHE_LINE = 64,
    MAX_ARENA_RANGE = 1 << 26,
    USUAL_INLINE_MARKS_SIZE = 128, /* for tables that were made without Green Tea */
    SMALLEST_WITH_INLINE_MARKS = 16,
};

struct builder {
    struct goc_runtime *rt;
    struct cf_arena *arena;
    struct goc_objects *objects;
    struct cf_map arenas; /* by number, until their range is known */
    uint64_t last_arena;
    struct cf_map types; /* by descriptor */
    enum goc_bits_source arena_bits;
    uint64_t inline_marks_size;
};

static enum cf_status note(struct builder *b, enum cf_status status, cf_addr addr, const char *what)
{
    if (status == CF_OK)
        return CF_OK;
    b->objects->incomplete = true;
    return cf_damage_note(b->rt->query->damage, status, addr, what);
}

static enum cf_status view_field(struct goc_value arena_record, const char *name, uint64_t size, const uint8_t **out)
{
    struct goc_value field = goc_field(arena_record, name);
    CF_TRY(field.status);
    return field.type->size == size ? cf_mem_view(arena_record.rt->mem, field.addr, size, out) : CF_UNSUPPORTED;
}

static enum cf_status view_arena_bits(struct builder *b, cf_addr record, struct goc_heap_arena *arena)
{
    struct goc_value arena_record = goc_value_at(b->rt, goc_arena_map(b->rt)->arena_type, record);
    uint64_t word = b->objects->word_size;
    uint64_t words = ((uint64_t)1 << b->objects->arena_shift) / word;
    if (b->arena_bits == GOC_BITS_ARENA_NIBBLES)
        return view_field(arena_record, "bitmap", words / 4, &arena->bitmap);
    CF_TRY(view_field(arena_record, "noMorePtrs", words / 8 / word / 8, &arena->ends));
    return view_field(arena_record, "bitmap", words / 8, &arena->bitmap);
}

/* CF_NOT_FOUND where the runtime has no arena, so that a damaged span cannot cover just any address. */
static enum cf_status arena_for(struct builder *b, cf_addr addr, struct goc_heap_arena **out)
{
    struct goc_objects *objects = b->objects;
    uint64_t number = addr >> objects->arena_shift;
    *out = cf_map_get(&b->arenas, number);
    if (*out != NULL)
        return CF_OK;
    cf_addr record;
    CF_TRY(goc_arena_at(b->rt, addr, &record));
    *out = cf_arena_alloc(b->arena, 1, sizeof **out + (objects->page_mask + 1) * sizeof(uint32_t));
    if (*out == NULL)
        return CF_NO_MEMORY;
    if (b->arena_bits != GOC_BITS_NONE)
        CF_TRY(note(b, view_arena_bits(b, record, *out), record, "heap bitmap"));
    objects->first_arena = b->arenas.len == 0 ? number : CF_MIN(objects->first_arena, number);
    b->last_arena = CF_MAX(b->last_arena, number);
    return cf_map_put(b->arena, &b->arenas, number, *out);
}

/* Changes the entries of a span's pages from one value to another. CF_INVALID at a page that has a third. */
static enum cf_status set_pages(struct builder *b, const struct goc_span *span, uint32_t from, uint32_t to)
{
    struct goc_heap_arena *arena = NULL;
    for (cf_addr addr = span->start; addr < span->start + span->size; addr += 1 << GOC_PAGE_SHIFT) {
        uint64_t page = addr >> GOC_PAGE_SHIFT & b->objects->page_mask;
        if (arena == NULL || page == 0)
            CF_TRY(arena_for(b, addr, &arena));
        if (arena->span_of_page[page] != from)
            return CF_INVALID;
        arena->span_of_page[page] = to;
    }
    return CF_OK;
}

static uint8_t *all_allocated(struct cf_arena *arena, uint32_t slots)
{
    uint8_t *bits = CF_NEW(arena, uint8_t, (slots + 7) / 8);
    return bits != NULL ? memset(bits, 0xff, (slots + 7) / 8) : NULL;
}

static enum cf_status read_allocated(struct builder *b, const struct goc_span *span, struct goc_heap_span *out)
{
    if (span->allocated == span->slots || span->free_index == span->slots)
        return CF_OK;
    const uint8_t *bits;
    CF_TRY(cf_mem_view(b->rt->mem, span->alloc_bits, (span->slots + 7) / 8, &bits));
    out->allocated = cf_arena_copy(b->arena, bits, (span->slots + 7) / 8);
    if (out->allocated == NULL)
        return CF_NO_MEMORY;
    memset(out->allocated, 0xff, span->free_index / 8);
    out->allocated[span->free_index / 8] |= (uint8_t)((1U << span->free_index % 8) - 1);
    return CF_OK;
}

static enum cf_status read_header_type(struct builder *b, cf_addr addr, struct goc_header_type *type)
{
    const struct goc_runtime *rt = b->rt;
    struct goc_descriptor descriptor;
    CF_TRY(goc_descriptor_read(rt->mem, &rt->release, addr, &descriptor));
    uint64_t words = descriptor.size / rt->mem->word_size;
    uint64_t pointer_words = descriptor.pointer_bytes / rt->mem->word_size;
    if (words == 0 || pointer_words > words)
        return CF_INVALID;
    const uint8_t *mask = NULL;
    if (pointer_words > 0)
        CF_TRY(goc_descriptor_mask(rt->mem, &rt->release, &descriptor, b->arena, &mask));
    *type = (struct goc_header_type){ descriptor.kind != GOC_KIND_INVALID ? addr : 0, mask, 0, words, pointer_words };
    if (words > 64)
        return CF_OK;
    type->mask = NULL;
    type->period = 64 / words * words;
    for (uint64_t i = 0; i < type->period; i++) {
        if (i % words < pointer_words)
            type->pattern |= (uint64_t)(mask[i % words / 8] >> i % words % 8 & 1) << i;
    }
    return CF_OK;
}

/* An object whose type is unreadable, as while it is being allocated, is scanned as if all its words were pointers. */
static enum cf_status header_type(struct builder *b, cf_addr descriptor, const struct goc_header_type **out)
{
    static const struct goc_header_type conservative = { .pattern = UINT64_MAX, .period = 64 };
    *out = cf_map_get(&b->types, descriptor);
    if (*out != NULL || descriptor == 0)
        return CF_OK;
    struct goc_header_type *type = CF_NEW(b->arena, struct goc_header_type, 1);
    enum cf_status status = type != NULL ? read_header_type(b, descriptor, type) : CF_NO_MEMORY;
    if (status == CF_NO_MEMORY)
        return status;
    *out = status == CF_OK ? type : &conservative;
    return cf_map_put(b->arena, &b->types, descriptor, *out);
}

static enum cf_status read_types(struct builder *b, const struct goc_span *span, const uint8_t *bytes,
                                 struct goc_heap_span *out)
{
    out->types = CF_NEW(b->arena, const struct goc_header_type *, span->slots);
    if (out->types == NULL)
        return CF_NO_MEMORY;
    for (uint32_t slot = 0; slot < span->slots; slot++) {
        if (!goc_slot_is_allocated(out, slot))
            continue;
        const uint8_t *header = bytes + slot * span->object_size;
        CF_TRY(header_type(b, out->header_size != 0 ? goc_heap_word(b->objects, header, 0) : span->large_type,
                           &out->types[slot]));
    }
    return CF_OK;
}

/* The bitmap ends the span, but for Green Tea's marks. */
static enum cf_status find_span_bitmap(const struct builder *b, const struct goc_span *span, const uint8_t *bytes,
                                       struct goc_heap_span *out)
{
    uint64_t tail = span->size / b->objects->word_size / 8;
    tail += span->object_size >= SMALLEST_WITH_INLINE_MARKS ? b->inline_marks_size : 0;
    if (span->slots * span->object_size + tail > span->size)
        return CF_INVALID;
    out->bitmap = bytes + span->size - tail;
    return CF_OK;
}

static enum cf_status prepare_scan(struct builder *b, const struct goc_span *span, struct goc_heap_span *out)
{
    if (span->size / b->objects->word_size > UINT32_MAX)
        return CF_LIMIT;
    const uint8_t *bytes;
    CF_TRY(cf_mem_view(b->rt->mem, span->start, span->size, &bytes));
    enum goc_bits_source source = b->arena_bits;
    if (source == GOC_BITS_NONE)
        source = out->header_size != 0 || out->reciprocal == 0 ? GOC_BITS_OF_TYPE : GOC_BITS_IN_SPAN;
    if (source == GOC_BITS_OF_TYPE)
        CF_TRY(read_types(b, span, bytes, out));
    if (source == GOC_BITS_IN_SPAN)
        CF_TRY(find_span_bitmap(b, span, bytes, out));
    out->bits_source = (uint8_t)source;
    out->bytes = bytes;
    return CF_OK;
}

static enum cf_status add_span(void *context, const struct goc_span *span)
{
    struct builder *b = context;
    struct goc_objects *objects = b->objects;
    if (span->state != GOC_SPAN_IN_USE)
        return CF_OK;
    if (objects->id_count + span->slots > CF_MAX_OBJECTS)
        return CF_LIMIT;
    uint32_t entry = (uint32_t)objects->spans.len + 1;
    enum cf_status status = set_pages(b, span, 0, entry);
    if (status != CF_OK) {
        set_pages(b, span, entry, 0); /* stops where the first attempt did */
        return note(b, status == CF_NOT_FOUND ? CF_INVALID : status, span->addr, "span");
    }
    struct goc_heap_span indexed = {
        .start = span->start,
        .object_size = span->object_size,
        .first_id = objects->id_count,
        .first_chunk = objects->chunks,
        .slots = span->slots,
        .reciprocal = goc_size_class(span->span_class) == 0 ? 0 : (uint32_t)(UINT32_MAX / span->object_size + 1),
        .header_size = (uint8_t)goc_header_size(b->rt, span),
        .has_pointers = goc_class_has_pointers(span->span_class),
    };
    CF_TRY(note(b, read_allocated(b, span, &indexed), span->alloc_bits, "allocation bitmap"));
    if (indexed.has_pointers)
        CF_TRY(note(b, prepare_scan(b, span, &indexed), span->start, "span's objects"));
    if (span->specials != 0)
        CF_TRY(CF_PUSH(b->arena, &objects->spans_with_specials, span->addr));
    objects->id_count += span->slots;
    objects->chunks += indexed.bytes != NULL ? (span->slots + 63) / 64 : 0;
    objects->allocated_objects += span->allocated;
    objects->allocated_bytes += span->allocated * span->object_size;
    return CF_PUSH(b->arena, &objects->spans, indexed);
}

static enum cf_status list_arenas(struct builder *b)
{
    struct goc_objects *objects = b->objects;
    if (b->last_arena - objects->first_arena >= MAX_ARENA_RANGE)
        return CF_LIMIT;
    objects->arena_count = b->last_arena - objects->first_arena + 1;
    objects->arenas = CF_NEW(b->arena, struct goc_heap_arena *, objects->arena_count);
    if (objects->arenas == NULL)
        return CF_NO_MEMORY;
    for (size_t i = 0; i < b->arenas.cap; i++) {
        if (b->arenas.slots[i].value != NULL)
            objects->arenas[b->arenas.slots[i].key - objects->first_arena] = b->arenas.slots[i].value;
    }
    return CF_OK;
}

static enum cf_status move_spans_to_table(struct cf_arena *arena, struct goc_objects *objects)
{
    uint8_t *room = cf_arena_table(arena, objects->spans.len + 2, sizeof(struct goc_heap_span));
    if (room == NULL)
        return CF_NO_MEMORY;
    /* Each then lies in one cache line. */
    struct goc_heap_span *table = (void *)(room + -(uintptr_t)room % CACHE_LINE);
    if (objects->spans.len > 0)
        memcpy(table, objects->spans.items, objects->spans.len * sizeof *table);
    cf_arena_release(arena, objects->spans.items, objects->spans.cap * sizeof *table);
    objects->spans.items = table;
    objects->spans.cap = objects->spans.len;
    return CF_OK;
}

static enum cf_status list_blocks(struct cf_arena *arena, struct goc_objects *objects)
{
    uint32_t count = objects->id_count / GOC_BLOCK_IDS + 2;
    objects->span_of_block = CF_NEW(arena, uint32_t, count);
    if (objects->span_of_block == NULL)
        return CF_NO_MEMORY;
    for (uint32_t block = 0, index = 0; block < count; block++) {
        while (index + 1 < objects->spans.len && objects->spans.items[index + 1].first_id <= block * GOC_BLOCK_IDS)
            index++;
        objects->span_of_block[block] = index;
    }
    return CF_OK;
}

static enum goc_bits_source arena_bits_of(const struct goc_runtime *rt, const struct goc_arena_map *map)
{
    struct goc_field ends;
    if (rt->release.malloc_headers)
        return GOC_BITS_NONE;
    return goc_find_field(map->arena_type, "noMorePtrs", &ends) == CF_OK ? GOC_BITS_ARENA_WORDS
                                                                         : GOC_BITS_ARENA_NIBBLES;
}

enum cf_status goc_objects_index(struct goc_runtime *rt, struct cf_arena *arena, struct goc_objects *out)
{
    const struct goc_arena_map *map = goc_arena_map(rt);
    if (map == NULL)
        return CF_NOT_FOUND;
    *out = (struct goc_objects){ .arena_shift = map->arena_shift,
                                 .word_size = rt->mem->word_size,
                                 .big_endian = rt->mem->big_endian };
    out->page_mask = ((uint64_t)1 << (map->arena_shift - GOC_PAGE_SHIFT)) - 1;
    out->native = out->word_size == sizeof(uint64_t) && out->big_endian == (BYTE_ORDER == BIG_ENDIAN);
    struct builder b = { .rt = rt, .arena = arena, .objects = out, .arena_bits = arena_bits_of(rt, map) };
    if (rt->release.green_tea) {
        struct goc_value marks = goc_struct_at(rt, "runtime.spanInlineMarkBits", 0);
        b.inline_marks_size = marks.status == CF_OK ? marks.type->size : USUAL_INLINE_MARKS_SIZE;
    }
    size_t unreadable;
    CF_TRY(goc_each_span(rt, add_span, &b, &unreadable));
    out->incomplete |= unreadable > 0;
    CF_TRY(move_spans_to_table(arena, out));
    CF_TRY(list_blocks(arena, out));
    return list_arenas(&b);
}

enum cf_status goc_objects_hide(struct goc_objects *objects, struct cf_arena *arena, struct goc_object object)
{
    struct goc_heap_span *span = &objects->spans.items[object.span];
    if (span->allocated == NULL)
        span->allocated = all_allocated(arena, span->slots);
    if (span->allocated == NULL)
        return CF_NO_MEMORY;
    span->allocated[object.slot / 8] &= (uint8_t) ~(1U << object.slot % 8);
    return CF_OK;
}
