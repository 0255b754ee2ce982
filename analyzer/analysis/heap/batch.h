/*
 * Many pointers, looked up together. The way from an address to its page, its span and its row in a table is a cache
 * miss at each step. Taking one step for all pointers before the next lets those misses overlap.
 */
#pragma once

#include "analyzer/analysis/heap/queue.h"

enum {
    GOC_BATCH_POINTERS = 256,
    GOC_RUN_POINTERS = 64,
};

struct goc_batched_pointer {
    cf_addr addr;
    uint32_t from; /* the caller's number for what holds it */
    uint32_t word; /* of that holder */
    /* These two are set by goc_batch_resolve. */
    struct goc_object target;
    uint32_t target_id;
};

/* Only `len` needs a first value. */
struct goc_pointer_batch {
    size_t len;
    struct goc_batched_pointer items[GOC_BATCH_POINTERS];
};

/* Whether one more run might not fit. */
static inline bool goc_batch_is_full(const struct goc_pointer_batch *batch)
{
    return batch->len > GOC_BATCH_POINTERS - GOC_RUN_POINTERS;
}

/* Leaves nil out without a branch, which a half-empty map would make unpredictable. */
static inline void goc_batch_add(struct goc_pointer_batch *batch, cf_addr addr, uint32_t from, uint32_t word)
{
    size_t len = batch->len;
    batch->items[len].addr = addr;
    batch->items[len].from = from;
    batch->items[len].word = word;
    batch->len = len + (addr != 0);
}

static inline void goc_batch_add_run(struct goc_pointer_batch *batch, const struct goc_objects *objects,
                                     struct goc_pointer_run run, uint32_t from, uint32_t first_word)
{
    for (uint64_t bits = run.pointers; bits != 0; bits &= bits - 1) {
        unsigned index = (unsigned)__builtin_ctzll(bits);
        goc_batch_add(batch, goc_heap_word(objects, run.bytes, index), from, first_word + index);
    }
}

/* Adds an object's pointers from `word` on, while they fit. Gives the word to go on from, or 0 after the last. */
static inline uint32_t goc_batch_add_object(struct goc_pointer_batch *batch, const struct goc_objects *objects,
                                            struct goc_object object, uint32_t word)
{
    do {
        struct goc_pointer_run run = goc_pointer_run(objects, object, word);
        goc_batch_add_run(batch, objects, run, 0, word);
        word = run.next;
    } while (word != 0 && !goc_batch_is_full(batch));
    return word;
}

/* Keeps those that point to objects, in order, and starts to load their entries in `table`, which is by object id. */
__attribute__((always_inline)) static inline void goc_batch_resolve(struct goc_pointer_batch *batch,
                                                                    const struct goc_objects *objects,
                                                                    const void *table, size_t entry_size)
{
    CF_EACH (pointer, batch) {
        uint32_t entry = goc_span_entry(objects, pointer->addr);
        __builtin_prefetch(objects->spans.items + entry - (entry != 0));
    }
    size_t kept = 0;
    CF_EACH (pointer, batch) {
        struct goc_object target;
        if (!goc_object_at(objects, pointer->addr, &target))
            continue;
        uint32_t id = goc_object_id(objects, target);
        __builtin_prefetch((const uint8_t *)table + id * entry_size);
        batch->items[kept++] = (struct goc_batched_pointer){ pointer->addr, pointer->from, pointer->word, target, id };
    }
    batch->len = kept;
}
