/*
 * Objects that wait to be scanned. They come out by chunk of 64 slots, not in the order in which they were found: a map
 * finds its values in random order, and reading them so would miss the cache at every step.
 */
#pragma once

#include "analyzer/runtime/heap/objects.h"

struct goc_object_queue {
    const struct goc_objects *objects;
    uint64_t *waiting;       /* by chunk, a bit per slot */
    struct goc_object *ring; /* the first slot of each that has waiting objects, but for the current one */
    size_t head;
    size_t tail;
    size_t ordered; /* entries from the head that are in the order of the spans */
    uint64_t *current;
    struct goc_object first; /* of the current one */
};

CF_MUST enum cf_status goc_queue_init(struct goc_object_queue *queue, const struct goc_objects *objects,
                                      struct cf_arena *arena);

/* Moves on from a chunk in which nothing waits; false if nothing waits anywhere. */
bool goc_queue_advance(struct goc_object_queue *queue);

/* An object that is waiting already is not added again. */
static inline void goc_queue_add_slot(struct goc_object_queue *queue, const struct goc_heap_span *span, uint32_t slot)
{
    uint64_t *bits = &queue->waiting[span->first_chunk + slot / 64];
    if (*bits == 0 && bits != queue->current) {
        queue->ring[queue->tail] =
            (struct goc_object){ (uint32_t)(span - queue->objects->spans.items), slot / 64 * 64 };
        queue->tail = queue->tail < queue->objects->chunks ? queue->tail + 1 : 0;
    }
    *bits |= (uint64_t)1 << slot % 64;
}

static inline void goc_queue_add(struct goc_object_queue *queue, struct goc_object object)
{
    goc_queue_add_slot(queue, goc_span_of(queue->objects, object), object.slot);
}

/* The first slot of the chunk after the current one. */
static inline bool goc_queue_peek(const struct goc_object_queue *queue, struct goc_object *out)
{
    *out = queue->ring[queue->head];
    return queue->head != queue->tail;
}

/* Starts to load an object and its pointer bits. Always inlined, since gcc drops a call that only prefetches. */
__attribute__((always_inline)) static inline void goc_prefetch_object(const struct goc_heap_span *span, uint32_t slot)
{
    __builtin_prefetch(span->bytes + slot * span->object_size);
    if (span->bits_source == GOC_BITS_IN_SPAN)
        __builtin_prefetch(span->bitmap + slot * span->object_size / 64);
}

/* Starts to load the objects near one: the next links of a list, or the next nodes of a tree, are there. */
static inline void goc_prefetch_around(const struct goc_heap_span *span, uint32_t slot)
{
    uintptr_t at = (uintptr_t)span->bytes + slot * span->object_size;
    __builtin_prefetch((const void *)(at - 1024));
    __builtin_prefetch((const void *)(at + 1024));
}

static inline bool goc_queue_take(struct goc_object_queue *queue, struct goc_object *out)
{
    if (*queue->current == 0 && !goc_queue_advance(queue))
        return false;
    *out = (struct goc_object){ queue->first.span, queue->first.slot + (uint32_t)__builtin_ctzll(*queue->current) };
    *queue->current &= *queue->current - 1;
    goc_prefetch_around(goc_span_of(queue->objects, *out), out->slot);
    return true;
}
