#include "analyzer/analysis/heap/guess_types.h"

#include "analyzer/analysis/heap/fit.h"
#include "analyzer/analysis/heap/walk.h"

enum {
    LARGEST_PLAIN_CLOSURE = 64 /* larger objects without pointers are not tried, or every buffer would be read */
};

void goc_guess_interface(struct goc_typer *typer, uint64_t first_word, cf_addr value)
{
    const struct goc_runtime *rt = typer->layouts->rt;
    struct goc_object object;
    cf_addr leader;
    if (!goc_is_among_types(rt->program, first_word) || !goc_object_at(typer->objects, value, &object) ||
        goc_id_get(&typer->tags, goc_object_id(typer->objects, object)) % 2 == 1 ||
        !goc_typer_could_read(typer, cf_mem_word(rt->mem, first_word, &leader), first_word))
        return;
    /* An itab starts with the address of a type, and a type with its size. */
    struct goc_slot slot = { .kind = goc_is_among_types(rt->program, leader) ? GOC_SLOT_IFACE : GOC_SLOT_EFACE };
    size_t word = rt->mem->word_size;
    uint8_t words[2 * sizeof(uint64_t)];
    cf_encode_uint(words, word, rt->mem->big_endian, first_word);
    cf_encode_uint(words + word, word, rt->mem->big_endian, value);
    typer->guessing = true;
    goc_typer_follow(typer, &slot, words + word);
    typer->guessing = false;
    goc_walk_heap(typer);
}

/* The collector does not count an interface's first word as a pointer, which tells it from a pointer to a type. */
static void guess_interfaces(struct goc_typer *typer, struct goc_object object)
{
    const struct goc_objects *objects = typer->objects;
    uint32_t word = 0;
    do {
        struct goc_pointer_run run = goc_pointer_run(objects, object, word);
        uint64_t never_second = run.pointers << 1 | (word == 0 ? 1 : 0);
        for (uint64_t bits = run.pointers & ~never_second; bits != 0; bits &= bits - 1) {
            const uint8_t *pair = run.bytes + (__builtin_ctzll(bits) - 1) * (ptrdiff_t)objects->word_size;
            goc_guess_interface(typer, goc_heap_word(objects, pair, 0), goc_heap_word(objects, pair, 1));
        }
        word = run.next;
    } while (word != 0);
}

/* Elements that a slice has moved past, as in a queue, are still alive. Assume that they have the slice's type. */
static void guess_elements(struct goc_typer *typer, struct goc_object object, struct goc_object_layout *layout)
{
    const struct goc_objects *objects = typer->objects;
    uint64_t size = goc_span_of(objects, object)->object_size - goc_span_of(objects, object)->header_size;
    uint64_t end = size / layout->size * layout->size;
    uint32_t word = 0;
    do {
        struct goc_pointer_run run = goc_pointer_run(objects, object, word);
        struct goc_object target;
        typer->guessing = true;
        for (unsigned index; goc_run_next(objects, &run, &index, &target);) {
            uint64_t offset = (uint64_t)(word + index) * objects->word_size;
            struct goc_slot *slot = offset < end ? goc_slot_of(layout, offset) : NULL;
            if (slot != NULL && goc_id_get(&typer->tags, goc_object_id(objects, target)) == 0)
                goc_typer_follow(typer, slot, run.bytes + (size_t)index * objects->word_size);
        }
        typer->guessing = false;
        goc_walk_heap(typer);
        word = run.next;
    } while (word != 0);
}

static void guess_closure(struct goc_typer *typer, struct goc_object object, const uint8_t *bytes)
{
    cf_addr code = goc_heap_word(typer->objects, bytes, 0);
    if (!goc_is_code(typer->layouts->rt->program, code))
        return;
    goc_typer_assign(
        typer, object,
        (struct goc_view){ goc_object_addr(typer->objects, object), goc_closure_layout(typer->layouts, code), 1 });
    goc_walk_heap(typer);
}

static void type_by_headers(struct goc_typer *typer, uint32_t index)
{
    const struct goc_heap_span *span = &typer->objects->spans.items[index];
    for (uint32_t slot = 0; slot < span->slots; slot++) {
        struct goc_object object = { index, slot };
        if (!goc_has_link(&typer->marks.links, span->first_id + slot) ||
            goc_id_get(&typer->tags, span->first_id + slot) % 2 == 1)
            continue;
        goc_typer_assign(typer, object, (struct goc_view){ .addr = goc_object_addr(typer->objects, object) });
        goc_walk_heap(typer);
    }
}

static bool view_span(struct goc_typer *typer, const struct goc_heap_span *span, const uint8_t **out)
{
    enum cf_status status = cf_mem_view(typer->layouts->rt->mem, span->start, span->slots * span->object_size, out);
    return goc_typer_could_read(typer, status, span->start);
}

static void type_by_content(struct goc_typer *typer, uint32_t index)
{
    const struct goc_heap_span *span = &typer->objects->spans.items[index];
    const uint8_t *bytes = span->bytes;
    for (uint32_t id = span->first_id, last = id + span->slots; id < last; id++) {
        uint32_t tag = goc_id_get(&typer->tags, id);
        struct goc_object_layout *layout = goc_layout_of_tag(typer->layouts, tag);
        bool known = layout != NULL && (layout->role != GOC_CLOSURE || layout->type != NULL);
        if (known && (tag % 2 == 1 || span->bytes == NULL)) {
            id = goc_id_run_end(&typer->tags, id, last) - 1;
            continue;
        }
        struct goc_object object = { index, id - span->first_id };
        if (!goc_has_link(&typer->marks.links, id))
            continue;
        if (layout != NULL && tag % 2 == 0 && span->bytes != NULL)
            guess_elements(typer, object, layout);
        if (known)
            continue;
        if (bytes == NULL && !view_span(typer, span, &bytes))
            return;
        if (layout == NULL)
            guess_closure(typer, object, bytes + object.slot * span->object_size + span->header_size);
        if (span->bytes != NULL)
            guess_interfaces(typer, object);
    }
}

enum cf_status goc_type_by_headers(struct goc_typer *typer)
{
    struct goc_query *query = typer->layouts->rt->query;
    const struct goc_objects *objects = typer->objects;
    for (uint32_t i = 0; i < objects->spans.len; i++) {
        if (objects->spans.items[i].bits_source == GOC_BITS_OF_TYPE)
            type_by_headers(typer, i);
        CF_TRY(goc_spend(query, 1));
    }
    return typer->stopped;
}

enum cf_status goc_guess_types(struct goc_typer *typer)
{
    struct goc_query *query = typer->layouts->rt->query;
    const struct goc_objects *objects = typer->objects;
    for (uint32_t i = 0; i < objects->spans.len; i++) {
        if (objects->spans.items[i].bytes != NULL || objects->spans.items[i].object_size <= LARGEST_PLAIN_CLOSURE)
            type_by_content(typer, i);
        CF_TRY(goc_spend(query, 1));
    }
    return typer->stopped;
}
