/* How the process uses its memory, from the allocator's own records. It reads no object. */
#pragma once

#include "analyzer/runtime/heap/caches.h"
#include "analyzer/runtime/heap/memstats.h"

struct goc_span_tally {
    uint64_t spans;
    uint64_t bytes;
    uint64_t slots;
    uint64_t objects;
    uint64_t object_bytes;
    uint64_t tail_bytes; /* past the last slot: the allocator's bitmaps, and what is too short for an object */
};

static inline uint64_t goc_free_bytes(const struct goc_span_tally *tally)
{
    return tally->bytes - tally->object_bytes - tally->tail_bytes;
}

/* 0 for large objects. */
static inline uint64_t goc_class_object_size(unsigned span_class)
{
    return goc_size_class(span_class) < GOC_SIZE_CLASSES ? goc_class_sizes[goc_size_class(span_class)] : 0;
}

struct goc_memory {
    const struct goc_memstats *stats; /* NULL if unknown */
    const struct goc_mcaches *mcaches;

    bool has_spans;
    struct goc_span_tally by_state[GOC_SPAN_STATE_COUNT];
    struct goc_span_tally by_class[GOC_SPAN_CLASSES];

    bool has_mheap;
    uint64_t sweep_generation;
    uint64_t pages_in_use;
    uint64_t pages_swept;
    uint64_t arenas;
    uint64_t unswept_spans;
    struct goc_span_tally large;
    struct goc_mcentral mcentrals[GOC_SPAN_CLASSES];
};

/* Computed on first use. NULL only when out of memory, or if the question was stopped. */
const struct goc_memory *goc_memory(struct goc_runtime *rt);

/* The process's writable mappings, in parts that do not overlap. Mapped is not resident: a core does not tell that. */
enum goc_use {
    GOC_USE_LIVE,
    GOC_USE_GARBAGE,
    GOC_USE_OBJECTS, /* in place of the first two, where the heap was not walked */
    GOC_USE_FREE_IN_SPANS,
    GOC_USE_IDLE,
    GOC_USE_RELEASED,
    GOC_USE_STACKS,
    GOC_USE_METADATA,
    GOC_USE_ARENA_INDEX,
    GOC_USE_GLOBALS,
    GOC_USE_NOT_GO,
    GOC_USE_COUNT,
};

struct goc_account {
    bool known[GOC_USE_COUNT];
    uint64_t bytes[GOC_USE_COUNT];
    uint64_t total;
};

/* `live_bytes` is NULL if unknown. */
struct goc_account goc_account_for(struct goc_runtime *rt, const struct goc_memstats *stats,
                                   const uint64_t *live_bytes);
