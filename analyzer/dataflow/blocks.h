/* The instructions of a Go function, in basic blocks. */
#pragma once

#include "analyzer/binary/code/disasm.h"
#include "analyzer/runtime/access/runtime.h"

struct goc_block {
    uint32_t first; /* its instructions are [first, end) */
    uint32_t end;
    CF_VEC(uint32_t) next;     /* for a branch: the block after it, then the one that it jumps to */
    CF_VEC(uint32_t) previous; /* of those that the entry leads to */
    bool returns;
    bool reachable;
};

struct goc_blocks {
    struct goc_func func;
    struct goc_insns insns;
    struct goc_func *callees; /* parallel to the instructions; `name` is NULL unless it calls or jumps to a function */
    CF_VEC(struct goc_block) all;
    CF_VEC(uint32_t) order; /* the reachable ones, each before its successors except around a loop */
};

/* CF_LIMIT for a huge function. */
CF_MUST enum cf_status goc_blocks_of(struct goc_runtime *rt, struct goc_disasm *disasm, const struct goc_func *func,
                                     struct cf_arena *arena, struct goc_blocks *out);

/* The instruction that holds `pc`, and its block. False if the entry does not lead there. */
bool goc_blocks_find(const struct goc_blocks *blocks, cf_addr pc, uint32_t *insn, uint32_t *block);

/* All zero when out of memory. */
struct goc_block_search {
    const bool *reached;   /* by block: whether a path leads from the start to it; for the start, a loop */
    const uint32_t *order; /* the start, then those reached, nearest first */
    size_t count;
};

/* Breadth first, along the jumps or `backwards`. */
struct goc_block_search goc_blocks_search(const struct goc_blocks *blocks, uint32_t start, bool backwards,
                                          struct cf_arena *arena);

/* By a function's name, which may be NULL. */
bool goc_never_returns(const char *name);
/* These helpers of the compiler keep the caller's registers. */
bool goc_keeps_registers(const char *callee);
