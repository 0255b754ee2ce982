/*
 * Every object in the heap, numbered, and which of its words are pointers. Once the index is built, the inline
 * functions and goc_pointer_run read nothing else, so any thread may call them.
 */
#pragma once

#include "analyzer/runtime/heap/spans.h"

/* Where the collector looks for the pointer bits of a span's objects. */
enum goc_bits_source {
    GOC_BITS_NONE,
    GOC_BITS_IN_SPAN,       /* Go 1.22 on, small objects */
    GOC_BITS_OF_TYPE,       /* Go 1.22 on, objects with a header and large ones */
    GOC_BITS_ARENA_WORDS,   /* Go 1.20 and 1.21 */
    GOC_BITS_ARENA_NIBBLES, /* Go 1.18 and 1.19 */
};

/* A type that the allocator recorded for an object. An array repeats it. */
struct goc_header_type {
    cf_addr descriptor;  /* 0 where only the mask is known */
    const uint8_t *mask; /* for a type of more than 64 words */
    uint64_t pattern;    /* for a smaller one: its mask, as often as it fits */
    uint64_t period;     /* the words that either describes */
    uint64_t pointer_words;
};

struct goc_heap_span {
    cf_addr start;
    uint64_t object_size;
    const uint8_t *bytes; /* NULL unless its objects can be scanned */
    uint8_t *allocated;   /* a bit per slot; NULL if all are */
    union {
        const uint8_t *bitmap;                /* GOC_BITS_IN_SPAN */
        const struct goc_header_type **types; /* GOC_BITS_OF_TYPE: by slot, NULL in one not yet initialized */
    };
    uint32_t first_id;
    uint32_t first_chunk; /* a chunk is 64 slots of a span that can be scanned */
    uint32_t slots;
    uint32_t reciprocal; /* 2^32 / object_size, rounded up; 0 for a large object */
    uint8_t bits_source;
    uint8_t header_size;
    bool has_pointers;
};

struct goc_heap_arena {
    const uint8_t *bitmap;   /* before Go 1.22 */
    const uint8_t *ends;     /* Go 1.20 and 1.21: a bit per word of the bitmap, set if its last object has no more */
    uint32_t span_of_page[]; /* index + 1, or 0 */
};

enum {
    GOC_BLOCK_IDS = 256
};

struct goc_objects {
    CF_VEC(struct goc_heap_span) spans;
    CF_VEC(cf_addr) spans_with_specials; /* their mspans */
    struct goc_heap_arena **arenas;      /* by address, from `first_arena`; NULL where there is none */
    uint64_t first_arena;
    uint64_t arena_count;
    uint64_t page_mask; /* of a page's number within its arena */
    unsigned arena_shift;
    unsigned word_size;
    bool big_endian;
    bool native;       /* its words are the host's uint64_t */
    bool incomplete;   /* some spans could not be read */
    uint32_t id_count; /* free slots have ids too */
    uint32_t chunks;
    uint32_t *span_of_block; /* the span that has the first id of each block of ids, and then the last span */
    uint64_t allocated_objects;
    uint64_t allocated_bytes;
};

struct goc_object {
    uint32_t span;
    uint32_t slot;
};

/* Builds the index in `arena`. What cannot be read is noted as damage. */
CF_MUST enum cf_status goc_objects_index(struct goc_runtime *rt, struct cf_arena *arena, struct goc_objects *out);

/* Makes goc_object_at pass over an object, so that no pointer leads to it. */
CF_MUST enum cf_status goc_objects_hide(struct goc_objects *objects, struct cf_arena *arena, struct goc_object object);

static inline const struct goc_heap_span *goc_span_of(const struct goc_objects *objects, struct goc_object object)
{
    return &objects->spans.items[object.span];
}

static inline uint32_t goc_object_id(const struct goc_objects *objects, struct goc_object object)
{
    return goc_span_of(objects, object)->first_id + object.slot;
}

/* The reverse of goc_object_id. */
static inline struct goc_object goc_object_of_id(const struct goc_objects *objects, uint32_t id)
{
    uint32_t low = objects->span_of_block[id / GOC_BLOCK_IDS];
    for (uint32_t high = objects->span_of_block[id / GOC_BLOCK_IDS + 1] + 1; high - low > 1;) {
        uint32_t middle = low + (high - low) / 2;
        if (objects->spans.items[middle].first_id <= id)
            low = middle;
        else
            high = middle;
    }
    return (struct goc_object){ low, id - objects->spans.items[low].first_id };
}

/* Where its data starts. */
static inline cf_addr goc_object_addr(const struct goc_objects *objects, struct goc_object object)
{
    const struct goc_heap_span *span = goc_span_of(objects, object);
    return span->start + object.slot * span->object_size + span->header_size;
}

/* The bytes from `addr`, which is in the object, to the end of its slot. */
static inline uint64_t goc_room_from(const struct goc_objects *objects, struct goc_object object, cf_addr addr)
{
    const struct goc_heap_span *span = goc_span_of(objects, object);
    return span->start + (object.slot + 1) * span->object_size - addr;
}

/* The index + 1 of the span that `addr` lies in, or 0. */
static inline uint32_t goc_span_entry(const struct goc_objects *objects, cf_addr addr)
{
    uint64_t index = (addr >> objects->arena_shift) - objects->first_arena;
    if (index >= objects->arena_count || objects->arenas[index] == NULL)
        return 0;
    return objects->arenas[index]->span_of_page[addr >> GOC_PAGE_SHIFT & objects->page_mask];
}

/* It is past the last slot if `addr` is in the span's tail. */
static inline uint32_t goc_slot_in_span(const struct goc_heap_span *span, cf_addr addr)
{
    return (uint32_t)((addr - span->start) * span->reciprocal >> 32);
}

/* The slot that `addr` points into, allocated or not. */
static inline bool goc_slot_at(const struct goc_objects *objects, cf_addr addr, struct goc_object *out)
{
    uint32_t entry = goc_span_entry(objects, addr);
    if (entry == 0)
        return false;
    const struct goc_heap_span *span = &objects->spans.items[entry - 1];
    *out = (struct goc_object){ entry - 1, goc_slot_in_span(span, addr) };
    return out->slot < span->slots;
}

static inline bool goc_slot_is_allocated(const struct goc_heap_span *span, uint32_t slot)
{
    return span->allocated == NULL || (span->allocated[slot / 8] >> slot % 8 & 1) != 0;
}

static inline bool goc_object_at(const struct goc_objects *objects, cf_addr addr, struct goc_object *out)
{
    return goc_slot_at(objects, addr, out) && goc_slot_is_allocated(goc_span_of(objects, *out), out->slot);
}

static inline uint64_t goc_heap_word(const struct goc_objects *objects, const uint8_t *bytes, uint64_t index)
{
    uint64_t word;
    if (__builtin_expect(objects->native, true))
        memcpy(&word, bytes + index * sizeof word, sizeof word);
    else
        word = cf_decode_uint(bytes + index * objects->word_size, objects->word_size, objects->big_endian);
    return word;
}

/* Up to 64 words of an object. */
struct goc_pointer_run {
    const uint8_t *bytes;
    uint64_t pointers; /* bit n: word n of `bytes` is one */
    uint32_t next;     /* the word at which the next run starts; 0 after the last */
};

struct goc_pointer_run goc_any_pointer_run(const struct goc_objects *objects, struct goc_object object, uint32_t word);

/* The only run of an object in a span of GOC_BITS_IN_SPAN, in a heap that is `native`. Most objects are such. */
static inline struct goc_pointer_run goc_small_pointer_run(const struct goc_heap_span *span, uint32_t slot)
{
    uint64_t first = slot * span->object_size / 8;
    uint64_t words = span->object_size / 8;
    uint64_t pointers;
    memcpy(&pointers, span->bitmap + first / 64 * 8, sizeof pointers);
    pointers >>= first % 64;
    if (first % 64 + words > 64) {
        uint64_t rest;
        memcpy(&rest, span->bitmap + first / 64 * 8 + 8, sizeof rest);
        pointers |= rest << (64 - first % 64);
    }
    return (struct goc_pointer_run){ span->bytes + first * 8, pointers & UINT64_MAX >> (64 - words), 0 };
}

/* The run from `word`, which is 0 or an earlier run's `next`. The object's span must have `bytes`. */
static inline struct goc_pointer_run goc_pointer_run(const struct goc_objects *objects, struct goc_object object,
                                                     uint32_t word)
{
    const struct goc_heap_span *span = goc_span_of(objects, object);
    return objects->native && span->bits_source == GOC_BITS_IN_SPAN ? goc_small_pointer_run(span, object.slot)
                                                                    : goc_any_pointer_run(objects, object, word);
}

/* Takes the run's next pointer to an object. `index` is its word within the run. */
__attribute__((always_inline)) static inline bool
goc_run_next(const struct goc_objects *objects, struct goc_pointer_run *run, unsigned *index, struct goc_object *target)
{
    while (run->pointers != 0) {
        *index = (unsigned)__builtin_ctzll(run->pointers);
        run->pointers &= run->pointers - 1;
        if (goc_object_at(objects, goc_heap_word(objects, run->bytes, *index), target))
            return true;
    }
    return false;
}
