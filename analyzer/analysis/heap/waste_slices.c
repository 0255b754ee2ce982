/* Compares each array with the slices and strings that point into it. */
#include "analyzer/analysis/heap/pointers.h"
#include "analyzer/analysis/heap/slices.h"
#include "analyzer/analysis/heap/waste_rows.h"

enum {
    SMALLEST_ARRAY = 64,
    LEAST_PINNED_RATIO = 4, /* a buffer is pinned if at most this part of it is used */
    LEAST_SPARE_SHARE = 3,  /* append alone leaves up to a fifth of a large slice spare */
    LONGEST_COMPARED = 1 << 16,
    LONGEST_EXAMPLE = 48,
    SAMPLED_POINTERS = 1 << 14,
};

struct array {
    struct goc_object object;
    uint64_t used;     /* by all its slices, added up */
    uint64_t capacity; /* the greatest of theirs */
    uint64_t weight;
};

struct text {
    struct cf_bytes bytes;
    uint64_t copies;
};

struct search {
    struct goc_waste_search *base;
    const struct goc_objects *objects;
    struct cf_map arrays;  /* by id */
    struct cf_map texts;   /* by a hash of their bytes */
    struct cf_map counted; /* the addresses of those that were seen */
    struct cf_map worst;   /* by node: its text whose copies waste the most */
};

static uint64_t hash_bytes(struct cf_bytes bytes)
{
    uint64_t hash = bytes.size;
    for (size_t at = 0; at < bytes.size; at += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, bytes.data + at, CF_MIN(sizeof word, bytes.size - at));
        hash = cf_hash_mix(hash, word);
    }
    return hash;
}

static enum cf_status count_copy(struct search *s, uint32_t node, struct text *text, uint64_t size, uint64_t weight)
{
    struct goc_waste *row = goc_waste_row(s->base, GOC_WASTE_DUPLICATES, node);
    if (row == NULL)
        return CF_NO_MEMORY;
    row->bytes += size * weight;
    row->count += weight;
    row->estimated |= weight > 1;
    const struct text *worst = cf_map_get(&s->worst, node);
    if (worst != NULL && worst != text && worst->copies * worst->bytes.size >= text->copies * text->bytes.size)
        return CF_OK;
    row->copies = text->copies;
    if (worst != text)
        row->example = cf_arena_copy(&s->base->scratch, text->bytes.data, CF_MIN(text->bytes.size, LONGEST_EXAMPLE));
    return cf_map_put(&s->base->scratch, &s->worst, node, text);
}

/* Only a string that is an allocation of its own could be saved. */
static enum cf_status note_string(struct search *s, struct goc_object object, struct goc_window window, uint64_t weight)
{
    struct cf_arena *scratch = &s->base->scratch;
    uint64_t size = goc_span_of(s->objects, object)->object_size;
    cf_addr addr = goc_object_addr(s->objects, object) + window.offset;
    struct cf_bytes bytes = { .size = window.used };
    if (bytes.size == 0 || bytes.size > LONGEST_COMPARED || (size > GOC_TINY_SIZE && bytes.size <= size / 2) ||
        cf_map_get(&s->counted, addr) != NULL ||
        cf_mem_view(s->base->census->layouts.rt->mem, addr, bytes.size, &bytes.data) != CF_OK)
        return CF_OK;
    uint32_t id = goc_object_id(s->objects, object);
    /* In a sample, a string that many point to is met once but must not stand for many. */
    weight = goc_link_of(s->base->census->links, id).joined && size > GOC_TINY_SIZE ? 1 : weight;
    uint64_t hash = hash_bytes(bytes);
    struct text *text = cf_map_get(&s->texts, hash);
    CF_TRY(cf_map_put(scratch, &s->counted, addr, s));
    if (text == NULL) {
        text = cf_arena_copy(scratch, &(struct text){ bytes, weight }, sizeof *text);
        return text != NULL ? cf_map_put(scratch, &s->texts, hash, text) : CF_NO_MEMORY;
    }
    if (text->bytes.size != bytes.size || memcmp(text->bytes.data, bytes.data, bytes.size) != 0)
        return CF_OK;
    text->copies += weight;
    return count_copy(s, goc_node_of_id(s->base->spanning, id), text, size > GOC_TINY_SIZE ? size : bytes.size, weight);
}

/* `window` is NULL for any other pointer, which may use all of the array. */
static enum cf_status note_pointer(struct search *s, struct goc_object object, const struct goc_window *window,
                                   uint64_t weight)
{
    uint64_t size = goc_span_of(s->objects, object)->object_size;
    uint32_t id = goc_object_id(s->objects, object);
    if (!goc_is_live(s->base->census, id))
        return CF_OK;
    if (window != NULL && window->is_string)
        CF_TRY(note_string(s, object, *window, weight));
    if (size < SMALLEST_ARRAY || goc_layout_of_object(s->base->census, object)->role != GOC_ELEMENTS)
        return CF_OK;
    struct array *array = cf_map_get(&s->arrays, id);
    if (array == NULL) {
        array = cf_arena_copy(&s->base->scratch, &(struct array){ object, .weight = weight }, sizeof *array);
        CF_TRY(array != NULL ? cf_map_put(&s->base->scratch, &s->arrays, id, array) : CF_NO_MEMORY);
    }
    array->used += window != NULL ? window->used : size;
    array->capacity = CF_MAX(array->capacity, window != NULL ? window->capacity : 0);
    return CF_OK;
}

static bool leads_to_arrays(const struct goc_object_layout *layout)
{
    CF_EACH (slot, &layout->slots) {
        if (slot->kind == GOC_SLOT_SLICE || slot->kind == GOC_SLOT_COUNTED ||
            (slot->kind == GOC_SLOT_NESTED && leads_to_arrays(slot->target)))
            return true;
    }
    return layout->role == GOC_MAP_TABLES; /* its node has the groups too */
}

/* Of a huge array, only the strings near its start are compared: each costs a read and a place in two tables. */
static enum cf_status note_object(struct search *s, struct goc_object object, uint64_t weight)
{
    uint64_t count = 0;
    for (struct goc_pointers p = goc_pointers_of(s->objects, object); goc_next_pointer(&p); count++) {
        struct goc_window window;
        bool known = goc_window_in_object(s->base->census, object, p.word, p.target, &window);
        if (count >= SAMPLED_POINTERS && s->base->quota != UINT64_MAX && known && window.is_string) {
            window.is_string = false;
            s->base->sampled = true;
        }
        CF_TRY(note_pointer(s, p.target, known ? &window : NULL, weight));
    }
    return goc_spend(s->base->query, count + 1);
}

static enum cf_status judge(struct search *s, const struct array *array)
{
    const struct goc_heap_span *span = goc_span_of(s->objects, array->object);
    uint32_t id = span->first_id + array->object.slot;
    uint64_t size = span->object_size - span->header_size;
    /* A sample may have missed the other pointers to it. */
    if (array->used >= size || (s->base->sampled && goc_link_of(s->base->census->links, id).joined))
        return CF_OK;
    bool pinned = CF_MAX(array->used, array->capacity) <= size / LEAST_PINNED_RATIO;
    uint64_t unused = pinned ? size - array->used : array->capacity - CF_MIN(array->used, array->capacity);
    if (unused < size / LEAST_SPARE_SHARE)
        return CF_OK;
    struct goc_waste *row =
        goc_waste_row(s->base, pinned ? GOC_WASTE_PINNED : GOC_WASTE_CAPACITY, goc_node_of_id(s->base->spanning, id));
    if (row == NULL)
        return CF_NO_MEMORY;
    row->bytes += unused * array->weight;
    row->used += array->used * array->weight;
    row->count += array->weight;
    row->estimated |= array->weight > 1;
    return CF_OK;
}

enum cf_status goc_find_slice_waste(struct goc_waste_search *search)
{
    struct search s = { search, &search->census->objects };
    CF_EACH (ref, &search->census->root_set.refs) {
        struct goc_window window;
        CF_TRY(note_pointer(&s, ref->object, goc_window_in_root(search->census, ref, &window) ? &window : NULL, 1));
    }
    CF_EACH (node, &search->spanning->tree.all) {
        bool holds_array = false;
        for (size_t i = 0; node->type != NULL && i < node->child_count; i++)
            holds_array |= node->children[i]->layout->role == GOC_ELEMENTS;
        if (node->type == NULL || (!holds_array && (search->quota != UINT64_MAX || !leads_to_arrays(node->layout))))
            continue;
        uint64_t stride = goc_waste_stride(search, node);
        for (struct goc_members m = goc_sample_of(search->spanning, node, stride); goc_next_member(&m);)
            CF_TRY(note_object(&s, m.object, stride));
    }
    for (size_t i = 0; i < s.arrays.cap; i++) {
        if (s.arrays.slots[i].value != NULL)
            CF_TRY(judge(&s, s.arrays.slots[i].value));
    }
    return CF_OK;
}
