/* The values that a flow tells apart, and where they lie at one instruction. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Some value of the function, plus a constant. Symbols with equal terms differ only by their offsets. */
struct goc_symbol {
    uint32_t term;
    int64_t offset;
};

enum {
    GOC_TERM_ZERO,  /* the symbol is a constant */
    GOC_TERM_FRAME, /* the frame's cfa */
};

static inline bool goc_symbols_equal(struct goc_symbol a, struct goc_symbol b)
{
    return a.term == b.term && a.offset == b.offset;
}

static inline struct goc_symbol goc_symbol_plus(struct goc_symbol symbol, int64_t offset)
{
    return (struct goc_symbol){ symbol.term, (int64_t)((uint64_t)symbol.offset + (uint64_t)offset) };
}

struct goc_code;

/* The registers and frame slots just before one instruction. A function has one cursor: seeking reuses it. */
struct goc_cursor {
    struct goc_code *code;
    uint32_t at; /* index of the instruction */
    struct goc_symbol *values;
};
