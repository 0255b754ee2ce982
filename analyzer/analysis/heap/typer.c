#include "analyzer/analysis/heap/typer.h"

#include "analyzer/analysis/heap/batch.h"
#include "analyzer/analysis/heap/fit.h"
#include "analyzer/runtime/access/value.h"
#include "analyzer/runtime/data/channel.h"
#include "analyzer/runtime/data/interface.h"
#include "analyzer/runtime/heap/spans.h"

enum {
    SLOTS_PER_TURN = 64, /* of a long array, so that the stack stays short */
    KNOWN_WORDS = 1024,
    SPEND_STEP = 1 << 12,
    PROGRESS_STEP = 1 << 18,
};

struct goc_typing_work {
    struct goc_view view;
    uint32_t span;
    bool partial;
};

/* What the first word of an interface stands for. */
struct goc_known_word {
    cf_addr word;
    struct goc_object_layout *layout;
    bool direct;
};

enum cf_status goc_typer_init(struct goc_typer *typer, struct goc_object_layouts *layouts,
                              const struct goc_objects *objects, const struct cf_progress *progress)
{
    *typer = (struct goc_typer){ .layouts = layouts, .objects = objects, .progress = progress };
    typer->tags = cf_arena_table(layouts->arena, objects->id_count, sizeof(uint32_t));
    CF_TRY(goc_queue_init(&typer->values, objects, &typer->arena));
    typer->seen = CF_NEW(&typer->arena, uint8_t *, objects->spans.len);
    typer->dynamic_types = CF_NEW(&typer->arena, struct goc_known_word, KNOWN_WORDS);
    typer->tiny_bytes = CF_NEW(layouts->arena, uint8_t *, objects->spans.len);
    return typer->tags != NULL && typer->tiny_bytes != NULL && typer->seen != NULL && typer->dynamic_types != NULL
               ? CF_OK
               : CF_NO_MEMORY;
}

static void check(struct goc_typer *typer, enum cf_status status)
{
    typer->layouts->out_of_memory |= status != CF_OK;
}

bool goc_typer_could_read(struct goc_typer *typer, enum cf_status status, cf_addr addr)
{
    if (status == CF_NOT_DUMPED || status == CF_TRUNCATED)
        cf_damage_note(typer->layouts->rt->query->damage, status, addr, "what tells an object's type");
    if (status == CF_NO_MEMORY)
        check(typer, status);
    return status == CF_OK;
}

static bool is_tiny(const struct goc_heap_span *span)
{
    return span->object_size == GOC_TINY_SIZE && !span->has_pointers;
}

static uint8_t *seen_in(struct goc_typer *typer, uint32_t index)
{
    const struct goc_heap_span *span = &typer->objects->spans.items[index];
    bool tiny = is_tiny(span);
    uint8_t **bits = tiny ? &typer->tiny_bytes[index] : &typer->seen[index];
    if (*bits == NULL) {
        uint64_t count = span->slots * span->object_size / (tiny ? 1 : typer->objects->word_size);
        *bits = CF_NEW(tiny ? typer->layouts->arena : &typer->arena, uint8_t, count / 8 + 1);
        typer->layouts->out_of_memory |= *bits == NULL;
    }
    return *bits;
}

static inline void push(struct goc_typer *typer, uint32_t index, struct goc_view view, bool partial)
{
    const struct goc_heap_span *span = &typer->objects->spans.items[index];
    if (span->bytes == NULL || view.count == 0 || (view.layout->slots.len == 0 && view.layout->role != GOC_MAP))
        return;
    __builtin_prefetch(span->bytes + (view.addr - span->start));
    check(typer, CF_PUSH(&typer->arena, &typer->stack, (struct goc_typing_work){ view, index, partial }));
}

/* An allocation header overrules the pointer's type, which only tells whether the object is a slice's or a map's. */
static bool assign_by_header(struct goc_typer *typer, struct goc_object object, struct goc_view view)
{
    const struct goc_heap_span *span = goc_span_of(typer->objects, object);
    const struct goc_header_type *header = span->types[object.slot];
    uint32_t *tag = &typer->tags[span->first_id + object.slot];
    if (header == NULL || header->descriptor == 0 || (view.layout != NULL && view.layout->role > GOC_ELEMENTS))
        return false;
    if (*tag % 2 == 1)
        return true;
    struct goc_object_layout *layout =
        goc_value_layout(typer->layouts, goc_type_of_descriptor(typer->layouts->rt->types, header->descriptor));
    uint64_t count = layout != NULL ? (span->object_size - span->header_size) / layout->size : 0;
    if (count > 1 ||
        (count == 1 && view.layout != NULL && view.layout->role == GOC_ELEMENTS && view.layout->size == layout->size))
        layout = goc_array_layout(typer->layouts, layout);
    if (count == 0 || layout == NULL)
        return false;
    *tag = layout->id * 2 + 1;
    push(typer, object.span, (struct goc_view){ goc_object_addr(typer->objects, object), layout, count }, false);
    return true;
}

static void assign_tiny(struct goc_typer *typer, struct goc_object object, const struct goc_object_layout *layout,
                        unsigned offset, unsigned size)
{
    uint32_t id = goc_object_id(typer->objects, object);
    uint8_t *seen = seen_in(typer, object.span);
    if (seen == NULL || size == 0 || typer->tags[id] % 2 == 1)
        return;
    seen += object.slot * sizeof(uint16_t);
    uint64_t before = cf_decode_uint(seen, sizeof(uint16_t), false);
    uint64_t bytes = ((1U << size) - 1) << offset;
    if (before == 0 ||
        ((before & ~bytes) == 0 && layout->weight > goc_layout_of_tag(typer->layouts, typer->tags[id])->weight))
        typer->tags[id] = layout->id * 2;
    else if ((before & bytes) == 0)
        check(typer, CF_PUSH(typer->layouts->arena, &typer->pieces,
                             (struct goc_tiny_piece){ id, layout->id, (uint16_t)offset, (uint16_t)size }));
    cf_encode_uint(seen, sizeof(uint16_t), false, before | bytes);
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
    uint32_t *tag = &typer->tags[span->first_id + object.slot];
    uint64_t offset = view.addr - goc_object_addr(typer->objects, object);
    uint64_t size = span->object_size - span->header_size;
    if (layout == NULL || *tag == layout->id * 2 + 1 || !cf_fits(offset, layout->size, size))
        return;
    uint64_t extent;
    if (__builtin_mul_overflow(view.count, layout->size, &extent) || extent > size - offset) {
        view.count = (size - offset) / layout->size;
        extent = view.count * layout->size;
    }
    bool whole = offset == 0 && (layout->role > GOC_ELEMENTS || goc_nearly_fills(extent, size));
    if (is_tiny(span) && extent < GOC_TINY_SIZE) {
        assign_tiny(typer, object, layout, (unsigned)offset, (unsigned)extent);
        return;
    }
    if (typer->guessing && (!whole || (layout->slots.len > 0 && !span->has_pointers)))
        return;
    const struct goc_object_layout *known = *tag % 2 == 1 ? goc_layout_of_tag(typer->layouts, *tag) : NULL;
    if (whole && (known == NULL || layout->weight > known->weight)) {
        *tag = layout->id * 2 + 1;
        if (layout->role != GOC_ONE_VALUE)
            push(typer, object.span, view, false);
        else if (span->bytes != NULL && layout->slots.len > 0)
            goc_queue_add(&typer->values, object);
    } else if (known == NULL || (known->role == GOC_ONE_VALUE && offset + extent > known->size)) {
        /* Part of a slice gives the type of the whole array; a pointer to a field does not give the struct's. */
        if (*tag == 0 && layout->role == GOC_ELEMENTS)
            *tag = layout->id * 2;
        if (layout->role != GOC_MAP)
            push(typer, object.span, view, true);
    }
}

/* The fast path of goc_typer_assign: the object is untyped and the view fills it, or it has this layout already. */
__attribute__((always_inline)) static inline bool assign_quickly(struct goc_typer *typer, struct goc_object object,
                                                                 cf_addr addr, const struct goc_object_layout *layout,
                                                                 uint64_t count)
{
    const struct goc_heap_span *span = goc_span_of(typer->objects, object);
    uint32_t *tag = &typer->tags[span->first_id + object.slot];
    if (*tag != 0)
        return *tag == layout->id * 2 + 1;
    bool scanned = layout->slots.len > 0;
    if (span->bits_source == GOC_BITS_OF_TYPE || is_tiny(span) || typer->guessing ||
        layout->role > (scanned ? GOC_ONE_VALUE : GOC_ELEMENTS) ||
        addr != span->start + object.slot * span->object_size || (count | layout->size) > UINT32_MAX ||
        count * layout->size > span->object_size || !goc_nearly_fills(count * layout->size, span->object_size))
        return false;
    *tag = layout->id * 2 + 1;
    if (scanned && span->bytes != NULL)
        goc_queue_add(&typer->values, object);
    return true;
}

__attribute__((always_inline)) static inline void visit(struct goc_typer *typer, cf_addr addr,
                                                        struct goc_object_layout *layout, uint64_t count)
{
    struct goc_object object;
    if (layout == NULL || !goc_object_at(typer->objects, addr, &object) ||
        !assign_quickly(typer, object, addr, layout, count))
        goc_typer_visit(typer, (struct goc_view){ addr, layout, count });
}

void goc_typer_visit(struct goc_typer *typer, struct goc_view view)
{
    struct goc_object object;
    if (goc_object_at(typer->objects, view.addr, &object))
        goc_typer_assign(typer, object, view);
    else if (goc_range_has(typer->outside, view.addr) && view.layout != NULL)
        check(typer, CF_PUSH(&typer->arena, &typer->outside_views, view));
}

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
    if (goc_object_at(typer->objects, addr, &object)) {
        const struct goc_heap_span *span = goc_span_of(typer->objects, object);
        room = span->start + (object.slot + 1) * span->object_size - addr;
    }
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

static void follow_interface(struct goc_typer *typer, bool has_methods, const uint8_t *word, cf_addr value)
{
    cf_addr first = goc_heap_word(typer->objects, word - typer->objects->word_size, 0);
    struct goc_known_word *known = &typer->dynamic_types[cf_hash_mix(0, first) % KNOWN_WORDS];
    if (known->word != first) {
        struct goc_dynamic dynamic;
        *known = (struct goc_known_word){ .word = first };
        if (goc_typer_could_read(typer, goc_dynamic_type(typer->layouts->rt, has_methods, first, &dynamic), first))
            *known = (struct goc_known_word){ first, goc_value_layout(typer->layouts, dynamic.type), dynamic.direct };
    }
    if (known->layout == NULL)
        return;
    if (!known->direct)
        visit(typer, value, known->layout, 1);
    else if (known->layout->slots.len == 1 && known->layout->slots.items[0].kind != GOC_SLOT_NESTED)
        goc_typer_follow(typer, &known->layout->slots.items[0], word);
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
    visit(typer, addr, layout, 1);
    visit(typer, channel.buffer, layout->derived[0], channel.cap);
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
    visit(typer, view.addr, view.layout, view.count);
}

/* goc_typer_follow, without a call for the most common slots. */
__attribute__((always_inline)) static inline void follow(struct goc_typer *typer, struct goc_slot *slot,
                                                         const uint8_t *word)
{
    cf_addr addr = goc_heap_word(typer->objects, word, 0);
    if (addr == 0)
        return;
    if (slot->target == NULL || slot->kind > GOC_SLOT_SLICE)
        goc_typer_follow(typer, slot, word);
    else if (slot->kind == GOC_SLOT_POINTER)
        visit(typer, addr, slot->target, 1);
    else
        visit(typer, addr, slot->target, goc_heap_word(typer->objects, word, slot->kind == GOC_SLOT_SLICE ? 2 : 1));
}

/* A partial view sets no tag that would end a cycle, so each word is followed only once. */
static bool is_first_visit(struct goc_typer *typer, uint32_t span, uint64_t offset)
{
    uint8_t *seen = seen_in(typer, span);
    uint64_t word = offset / typer->objects->word_size;
    if (seen == NULL || (seen[word / 8] >> word % 8 & 1) != 0)
        return false;
    seen[word / 8] |= (uint8_t)(1U << word % 8);
    return true;
}

/* False if a partial view found nothing new. */
__attribute__((always_inline)) static inline bool scan_values(struct goc_typer *typer,
                                                              const struct goc_typing_work *work)
{
    const struct goc_heap_span *span = &typer->objects->spans.items[work->span];
    const struct goc_object_layout *layout = work->view.layout;
    struct goc_slot *end = layout->slots.items + layout->slots.len;
    uint64_t offset = work->view.addr - span->start;
    bool found_new = false;
    for (uint64_t i = 0; i < work->view.count; i++, offset += layout->size) {
        for (struct goc_slot *slot = layout->slots.items; slot < end; slot++) {
            uint64_t at = offset + slot->offset;
            if (slot->kind == GOC_SLOT_NESTED)
                push(typer, work->span, (struct goc_view){ span->start + at, slot->target, slot->count },
                     work->partial);
            else if (!work->partial || is_first_visit(typer, work->span, at))
                follow(typer, slot, span->bytes + at);
            else
                continue;
            found_new = true;
        }
    }
    return found_new;
}

/* Always inlined, since gcc drops a call that does nothing but prefetch. */
__attribute__((always_inline)) static inline void prefetch_tags(const struct goc_typer *typer,
                                                                const struct goc_typing_work *work)
{
    const struct goc_objects *objects = typer->objects;
    const struct goc_heap_span *span = &objects->spans.items[work->span];
    const uint8_t *bytes = span->bytes + (work->view.addr - span->start);
    struct goc_pointer_batch batch;
    batch.len = 0;
    for (uint64_t i = 0; i < work->view.count; i++, bytes += work->view.layout->size) {
        CF_EACH (slot, &work->view.layout->slots) {
            if (!goc_batch_is_full(&batch))
                goc_batch_add(&batch, goc_heap_word(objects, bytes + slot->offset, 0), 0, 0);
        }
    }
    goc_batch_resolve(&batch, objects, typer->tags);
}

static void scan_top(struct goc_typer *typer)
{
    struct goc_typing_work *top = &typer->stack.items[typer->stack.len - 1];
    struct goc_typing_work work = *top;
    if (work.view.layout->role == GOC_MAP) {
        typer->stack.len--;
        goc_typer_walk_map(typer, work.view);
        return;
    }
    work.view.count = CF_MIN(work.view.count, SLOTS_PER_TURN / (uint32_t)work.view.layout->slots.len + 1);
    top->view.addr += work.view.count * work.view.layout->size;
    top->view.count -= work.view.count;
    bool more = top->view.count > 0;
    typer->stack.len -= !more;
    if (more)
        prefetch_tags(typer, &work);
    /* Slices of one array share their end: if this part was followed before, so was the rest. */
    if (!scan_values(typer, &work) && more)
        typer->stack.len--;
}

/* A heavier view may have retagged the object since it was queued. That view is then on the stack. */
static void scan_object(struct goc_typer *typer, struct goc_object object)
{
    struct goc_object_layout *layout =
        goc_layout_of_tag(typer->layouts, typer->tags[goc_object_id(typer->objects, object)]);
    struct goc_typing_work work = { { goc_object_addr(typer->objects, object), layout, 1 }, object.span };
    if (layout->role == GOC_ONE_VALUE)
        scan_values(typer, &work);
}

static enum cf_status end_batch(const struct goc_typer *typer)
{
    const struct cf_progress *progress = typer->progress;
    uint64_t total = typer->objects->allocated_objects;
    if (typer->scanned % PROGRESS_STEP == 0 && progress->report != NULL)
        progress->report(progress->context, "walking the heap", CF_MIN(typer->scanned, total), total);
    return goc_spend(typer->layouts->rt->query, SPEND_STEP);
}

void goc_typer_run(struct goc_typer *typer)
{
    if (typer->stopped != CF_OK)
        return;
    typer->outside = (struct goc_range){ 0 };
    for (struct goc_object object;;) {
        if (typer->stack.len > 0)
            scan_top(typer);
        else if (goc_queue_take(&typer->values, &object))
            scan_object(typer, object);
        else
            return;
        if (++typer->scanned % SPEND_STEP == 0 && (typer->stopped = end_batch(typer)) != CF_OK)
            return;
    }
}
