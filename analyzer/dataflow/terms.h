/* How a flow is stored. Only flow.c, cursor.c and locate.c see this. */
#pragma once

#include "analyzer/dataflow/address_taken.h"
#include "analyzer/dataflow/symbol.h"

/* A place is a register or, from CF_REG_COUNT on, a frame slot. */
enum {
    PLACE_BITS = 9,
    MAX_PLACES = 1 << PLACE_BITS,
};

/* A term's upper bits give its kind. The lower ones index `derived`, or number an instruction or block and a place. */
enum term_kind {
    TERM_FIXED,
    TERM_LOAD,
    TERM_SUM,    /* of a base and a scaled index */
    TERM_ENTRY,  /* what a place held on entry */
    TERM_RESULT, /* what an instruction left in it */
    TERM_MERGE,  /* what it holds where paths with different values meet */
    TERM_KIND_SHIFT = 28
};

/* A load from `base`, or the sum of `base` and `scale` times the term `index`. */
struct derivation {
    struct goc_symbol base;
    uint32_t index;
    uint8_t scale;
};

struct goc_code {
    struct goc_runtime *rt;
    struct cf_arena *arena;
    struct goc_blocks blocks;
    int64_t *sp;           /* before each instruction, relative to the cfa */
    CF_VEC(int64_t) slots; /* relative to the cfa, sorted */
    size_t places;
    bool exact;
    struct goc_address_taken address_taken; /* if `exact` */
    int64_t outgoing;                       /* bytes at the bottom of the frame that callees may overwrite */
    struct goc_symbol *starts;              /* `places` values per block */
    struct goc_symbol *ends;
    bool *visited;
    CF_VEC(struct derivation) derived;
    struct cf_map derived_terms;
    struct goc_cursor cursor;
};

static inline struct goc_symbol symbol_of(enum term_kind kind, uint32_t number, size_t place)
{
    return (struct goc_symbol){ (uint32_t)kind << TERM_KIND_SHIFT | number << PLACE_BITS | (uint32_t)place, 0 };
}

static inline enum term_kind kind_of(struct goc_symbol symbol)
{
    return (enum term_kind)(symbol.term >> TERM_KIND_SHIFT);
}

static inline uint32_t index_of(struct goc_symbol symbol)
{
    return symbol.term & ((1U << TERM_KIND_SHIFT) - 1);
}

/* The first slot at or above `offset`. */
static inline size_t slot_from(const struct goc_code *code, int64_t offset)
{
    size_t low = 0;
    for (size_t high = code->slots.len; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (code->slots.items[middle] < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
