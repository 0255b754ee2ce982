#include "analyzer/analysis/heap/infer_types.h"

#include "analyzer/analysis/heap/fit.h"
#include "analyzer/analysis/heap/match.h"
#include "analyzer/analysis/heap/pointers.h"
#include "analyzer/analysis/heap/walk.h"

enum {
    MOST_STEPS = 1 << 19,
    MOST_TRIES = 256, /* of one shape; the rest of it is left */
    LEAST_EVIDENCE = 2,
    NEGLIGIBLE_SHARE = 100, /* so little of the heap is not worth reading the program's types for */
    SMALLEST_ITAB_TABLE = 1024,
};

/* The listed types that have the same pointer words, or all maps. */
struct candidates {
    CF_VEC(struct goc_descriptor) all;
    unsigned tries[64]; /* by the object's size in words */
};

struct inference {
    struct goc_census *census;
    struct goc_typer *typer;
    struct goc_matcher matcher;
    struct cf_map by_pointers;
    struct candidates maps;
    struct goc_object_layout *sync_map_node; /* others have its shape, but it is by far the most common */
};

static enum cf_status add_candidate(struct inference *in, cf_addr addr)
{
    const struct goc_runtime *rt = in->census->layouts.rt;
    struct cf_arena *arena = &in->typer->arena;
    struct goc_descriptor type;
    if (goc_descriptor_read(rt->mem, &rt->release, addr, &type) != CF_OK)
        return CF_OK;
    if (type.kind == GOC_KIND_MAP)
        return CF_PUSH(arena, &in->maps.all, type);
    if (type.kind != GOC_KIND_POINTER || goc_descriptor_word(rt->mem, addr, GOC_WORD_ELEM, &addr) != CF_OK ||
        goc_descriptor_read(rt->mem, &rt->release, addr, &type) != CF_OK || type.kind != GOC_KIND_STRUCT ||
        !type.named || type.pointer_bytes == 0)
        return CF_OK;
    uint64_t bits = goc_pointer_bits(rt, &type);
    struct candidates *list = cf_map_get(&in->by_pointers, bits);
    if (list == NULL) {
        list = CF_NEW(arena, struct candidates, 1);
        CF_TRY(list != NULL ? cf_map_put(arena, &in->by_pointers, bits, list) : CF_NO_MEMORY);
    }
    return CF_PUSH(arena, &list->all, type);
}

static struct goc_object_layout *layout_of(struct inference *in, const struct goc_descriptor *descriptor)
{
    struct goc_object_layouts *layouts = &in->census->layouts;
    struct goc_slot slot = { .type = goc_type_of_descriptor(layouts->rt->types, descriptor->addr),
                             .kind = GOC_SLOT_MAP };
    if (slot.type == NULL || strstr(slot.type->name, "go.shape.") != NULL)
        return NULL;
    return descriptor->kind == GOC_KIND_MAP ? goc_resolve_slot(layouts, &slot) : goc_value_layout(layouts, slot.type);
}

struct choice {
    struct goc_object_layout *layout;
    unsigned evidence;
    unsigned rival_evidence; /* of the next best that matches */
};

static void try_each(struct inference *in, struct goc_object object, struct candidates *list, struct choice *choice)
{
    uint64_t size = goc_span_of(&in->census->objects, object)->object_size;
    if (++list->tries[size / in->census->objects.word_size % CF_COUNT(list->tries)] > MOST_TRIES) {
        choice->rival_evidence = UINT32_MAX;
        return;
    }
    CF_EACH (type, &list->all) {
        if (type->kind != GOC_KIND_MAP && (type->size > size || !goc_nearly_fills(type->size, size)))
            continue;
        struct goc_object_layout *layout = layout_of(in, type);
        if (layout == NULL || !goc_matches(&in->matcher, object, layout) ||
            (choice->layout != NULL && choice->layout->name == layout->name))
            continue;
        unsigned evidence = in->matcher.evidence;
        if (evidence > choice->evidence)
            *choice = (struct choice){ layout, evidence, CF_MAX(choice->evidence, choice->rival_evidence) };
        else
            choice->rival_evidence = CF_MAX(choice->rival_evidence, evidence);
        if (choice->rival_evidence >= choice->evidence && type->kind == GOC_KIND_MAP)
            return;
    }
}

/* A rival that merely says less, as one with an unsafe pointer does, is no rival. */
static struct goc_object_layout *only_match(struct inference *in, struct goc_object object)
{
    const struct goc_objects *objects = &in->census->objects;
    uint64_t bits = goc_pointer_run(objects, object, 0).pointers;
    if (in->sync_map_node != NULL && goc_matches(&in->matcher, object, in->sync_map_node))
        return in->sync_map_node;
    struct choice choice = { 0 };
    struct candidates *structs = cf_map_get(&in->by_pointers, bits);
    if (structs != NULL)
        try_each(in, object, structs, &choice);
    if ((bits & -bits) == 1ULL << goc_storage_offset(objects) / objects->word_size && goc_could_be_map(objects, object))
        try_each(in, object, &in->maps, &choice);
    bool could_be_array = (bits & (bits + 1)) == 0 && bits > 1;
    bool clear =
        choice.evidence > choice.rival_evidence && choice.evidence >= (could_be_array ? 3U : 1U) * LEAST_EVIDENCE;
    return clear ? choice.layout : NULL;
}

/* The runtime allocates its table of itabs without a type: a size that is a power of two, a count, then the slots. */
static struct goc_object_layout *itab_table(struct goc_census *census, cf_addr addr, uint64_t room)
{
    const struct cf_mem *mem = census->layouts.rt->mem;
    uint64_t words = room / mem->word_size;
    uint64_t size;
    uint64_t count;
    if (cf_mem_word(mem, addr, &size) != CF_OK || cf_mem_word(mem, addr + mem->word_size, &count) != CF_OK ||
        size < SMALLEST_ITAB_TABLE || (size & (size - 1)) != 0 || size >= words || size < words / 2 || count > size ||
        count < size / 4)
        return NULL;
    return goc_opaque_layout(&census->layouts, "runtime.itabTableType", room);
}

/* The words after a pointer tell if they are a length and a capacity that just fill the object with bytes. */
static struct goc_object_layout *bytes_or_string(struct goc_census *census, cf_addr at, uint64_t room)
{
    struct goc_runtime *rt = census->layouts.rt;
    uint64_t length;
    uint64_t capacity;
    if (cf_mem_word(rt->mem, at + rt->mem->word_size, &length) != CF_OK || length > room ||
        cf_mem_word(rt->mem, at + 2 * (uint64_t)rt->mem->word_size, &capacity) != CF_OK)
        return NULL;
    bool is_slice = capacity >= length && capacity <= room;
    struct goc_slot slot = { .type = is_slice ? goc_type_named(rt->types, "uint8") : NULL, .kind = GOC_SLOT_COUNTED };
    if (!goc_nearly_fills(is_slice ? capacity : length, room) || (is_slice && slot.type == NULL))
        return NULL;
    return goc_resolve_slot(&census->layouts, &slot);
}

static struct goc_object_layout *plain_data(struct goc_census *census, struct goc_object object)
{
    const struct goc_objects *objects = &census->objects;
    uint64_t room = goc_span_of(objects, object)->object_size;
    struct goc_back_link link = goc_link_of(census->links, goc_object_id(objects, object));
    if (room <= 2 * (uint64_t)GOC_TINY_SIZE || link.word == GOC_FAR_WORD)
        return NULL;
    if (!link.by_root)
        return bytes_or_string(census,
                               goc_object_addr(objects, goc_object_of_id(objects, link.from)) +
                                   (uint64_t)link.word * objects->word_size,
                               room);
    struct goc_object_layout *table = itab_table(census, goc_object_addr(objects, object), room);
    return table != NULL ? table : bytes_or_string(census, census->root_set.refs.items[link.from].at, room);
}

static void infer(struct inference *in, struct goc_object object, bool with_pointers)
{
    struct goc_census *census = in->census;
    const struct goc_heap_span *span = goc_span_of(&census->objects, object);
    uint32_t id = span->first_id + object.slot;
    if (goc_id_get(census->tags, id) != 0 || !goc_is_live(census, id) || span->has_pointers != with_pointers ||
        (with_pointers &&
         (span->bytes == NULL || span->bits_source == GOC_BITS_OF_TYPE || in->matcher.steps >= MOST_STEPS)))
        return;
    struct goc_object_layout *layout = with_pointers ? only_match(in, object) : plain_data(census, object);
    if (layout == NULL)
        return;
    uint64_t count = layout->role == GOC_ELEMENTS ? span->object_size / layout->size : 1;
    goc_typer_assign(in->typer, object, (struct goc_view){ goc_object_addr(&census->objects, object), layout, count });
    goc_walk_heap(in->typer);
}

static void infer_span(struct inference *in, uint32_t index, bool with_pointers)
{
    for (uint32_t slot = 0; slot < in->census->objects.spans.items[index].slots; slot++)
        infer(in, (struct goc_object){ index, slot }, with_pointers);
}

static uint64_t untyped_bytes(const struct goc_census *census)
{
    uint64_t bytes = 0;
    CF_EACH (span, &census->objects.spans) {
        for (uint32_t id = span->first_id; id < span->first_id + span->slots; id++)
            bytes += goc_id_get(census->tags, id) == 0 && goc_is_live(census, id) ? span->object_size : 0;
    }
    return bytes;
}

static int largest_first(const void *left, const void *right)
{
    const struct goc_heap_span *a = *(const struct goc_heap_span *const *)left;
    const struct goc_heap_span *b = *(const struct goc_heap_span *const *)right;
    return a->object_size != b->object_size ? CF_ORDER(b->object_size, a->object_size) : CF_ORDER(a, b);
}

/* What the roots point to goes first, then large objects: they have more that tells them apart, and lead to the small
 * ones. */
static enum cf_status match_all(struct inference *in)
{
    struct goc_census *census = in->census;
    struct goc_runtime *rt = census->layouts.rt;
    cf_addr descriptor;
    for (size_t i = 0; goc_listed_type(rt->types, i, &descriptor); i++)
        CF_TRY(add_candidate(in, descriptor));
    in->sync_map_node = goc_value_layout(
        &census->layouts, goc_type_named(rt->types, "internal/sync.indirect[interface {},interface {}]"));
    CF_EACH (ref, &census->root_set.refs)
        infer(in, ref->object, true);
    CF_VEC(const struct goc_heap_span *) order = { 0 };
    CF_EACH (span, &census->objects.spans)
        CF_TRY(CF_PUSH(&in->typer->arena, &order, span));
    CF_SORT(&order, largest_first);
    CF_EACH (span, &order)
        infer_span(in, (uint32_t)(*span - census->objects.spans.items), true);
    return goc_spend(rt->query, in->matcher.steps);
}

enum cf_status goc_infer_types(struct goc_census *census, struct goc_typer *typer)
{
    struct inference in = { census, typer, { census } };
    bool stripped = !goc_types_have_dwarf(census->layouts.rt->types);
    if (stripped && untyped_bytes(census) > census->objects.allocated_bytes / NEGLIGIBLE_SHARE) {
        CF_TRY(goc_infer_globals(census, typer));
        CF_TRY(match_all(&in));
    }
    for (uint32_t i = 0; i < census->objects.spans.len; i++) {
        if (stripped || census->objects.spans.items[i].object_size > 4 * (uint64_t)SMALLEST_ITAB_TABLE)
            infer_span(&in, i, false);
    }
    return typer->stopped;
}
