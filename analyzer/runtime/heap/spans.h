/* The allocator's spans: runs of pages that hold objects of one size, or stacks. */
#pragma once

#include "analyzer/runtime/access/layout.h"

enum {
    GOC_PAGE_SHIFT = 13, /* the allocator's pages, on every target */
    GOC_SPAN_CLASSES = 256,
    GOC_SIZE_CLASSES = 68,
    GOC_TINY_SIZE = 16, /* smaller objects without pointers share blocks of this size */
};

/* The sizes to which requests are rounded, the same in every supported release. Class 0, for large objects, has 0. */
extern const uint16_t goc_class_sizes[GOC_SIZE_CLASSES];

enum goc_span_state {
    GOC_SPAN_FREE,
    GOC_SPAN_IN_USE,
    GOC_SPAN_MANUAL, /* stacks and the collector's work buffers */
    GOC_SPAN_STATE_COUNT
};

/* The fields after `state` are set only in a span that is in use. */
struct goc_span {
    cf_addr addr; /* of the mspan */
    cf_addr start;
    uint64_t size;
    enum goc_span_state state;
    uint8_t span_class;
    uint32_t slots;
    uint32_t allocated;
    uint32_t allocated_before_cache;
    uint32_t free_index; /* slots below it are allocated; for the others, see `alloc_bits` */
    uint32_t sweep_generation;
    uint64_t object_size;
    cf_addr alloc_bits;
    cf_addr specials;
    cf_addr large_type;
};

/* 0 for a span with one large object. */
static inline unsigned goc_size_class(unsigned span_class)
{
    return span_class >> 1;
}

static inline bool goc_class_has_pointers(unsigned span_class)
{
    return (span_class & 1) == 0;
}

/* CF_INVALID if its fields contradict each other. */
CF_MUST enum cf_status goc_read_span(struct goc_runtime *rt, cf_addr addr, struct goc_span *out);

/* Visits every span, in no useful order, until `visit` fails. One that cannot be read is counted as damage. */
CF_MUST enum cf_status goc_each_span(struct goc_runtime *rt,
                                     enum cf_status (*visit)(void *context, const struct goc_span *span), void *context,
                                     size_t *unreadable);

/* The allocator's table of arenas, by address. */
struct goc_arena_map {
    cf_addr table;
    uint64_t outer_length;
    uint64_t inner_length;
    uint64_t base_offset;
    unsigned arena_shift;
    const struct goc_type *arena_type; /* runtime.heapArena */
    uint64_t spans_offset;
};

/* NULL if the runtime's table cannot be found. */
const struct goc_arena_map *goc_arena_map(struct goc_runtime *rt);

/* The heapArena that describes `addr`. This and the next two give CF_NOT_FOUND outside the heap. */
CF_MUST enum cf_status goc_arena_at(struct goc_runtime *rt, cf_addr addr, cf_addr *out);
CF_MUST enum cf_status goc_span_at(struct goc_runtime *rt, cf_addr addr, struct goc_span *out);

struct goc_allocation {
    cf_addr start;      /* past the allocator's header, if there is one */
    uint64_t size;      /* to the end of its slot */
    cf_addr descriptor; /* of its type or element type, where the allocator keeps that; else 0 */
};

/* The heap object that holds `addr`, in a few reads. */
CF_MUST enum cf_status goc_allocation_at(struct goc_runtime *rt, cf_addr addr, struct goc_allocation *out);

/* The bytes before each object of such a span that name its type: 0 or 8. */
unsigned goc_header_size(const struct goc_runtime *rt, const struct goc_span *span);

/* Whether a slot holds an object. One that is dead but not yet swept counts. */
CF_MUST enum cf_status goc_read_allocated(const struct goc_runtime *rt, const struct goc_span *span, uint64_t slot,
                                          bool *out);
