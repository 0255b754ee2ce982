/*
 * Follows values through a function's machine code, so that two uses of one pointer are known to be the same and it can
 * be found again in a stopped frame. Needs no debug information. Memory outside the frame is taken not to change.
 */
#pragma once

#include "analyzer/dataflow/blocks.h"
#include "analyzer/dataflow/recipe.h"
#include "analyzer/dataflow/symbol.h"

/*
 * CF_LIMIT for a function that is too large to follow. The result lives in `arena`. An `exact` flow assumes nothing of
 * memory: each load from outside the frame gives a new value, and a slot whose address is taken can change.
 */
CF_MUST enum cf_status goc_code_follow(struct goc_runtime *rt, struct goc_disasm *disasm, const struct goc_func *func,
                                       bool exact, struct cf_arena *arena, struct goc_code **out);
const struct goc_blocks *goc_code_blocks(const struct goc_code *code);

/* `insn` lies in `block`, which is reachable. */
struct goc_cursor *goc_code_seek(struct goc_code *code, uint32_t block, uint32_t insn);
/* Executes one instruction. Not past the end of the block. */
void goc_cursor_step(struct goc_cursor *cursor);

struct goc_symbol goc_cursor_register(const struct goc_cursor *cursor, int reg);
/* A value that equals no other, and can never be located. */
struct goc_symbol goc_cursor_unknown(const struct goc_cursor *cursor);
/* The word at `address`. */
struct goc_symbol goc_cursor_load(const struct goc_cursor *cursor, struct goc_symbol address);

/* At a call: the value that the callee computes from its entry state by `recipe`. */
struct goc_symbol goc_cursor_pass(const struct goc_cursor *cursor, const struct goc_recipe *recipe);

/* What the function got as one of its arguments, by goc_argument_recipe. This seeks. */
struct goc_symbol goc_code_argument(struct goc_code *code, const struct goc_recipe *argument);

/* How to get `symbol` from a frame that is stopped here. Registers hold nothing during a call. False if it is gone. */
bool goc_cursor_locate(const struct goc_cursor *cursor, struct goc_symbol symbol, bool registers,
                       struct goc_recipe *out);

/* How `symbol` comes from the state at the function's entry. False if it is computed in another way. */
bool goc_code_origin(const struct goc_code *code, struct goc_symbol symbol, struct goc_recipe *out);

/* In an exact flow: whether the two were consecutive words of what one call gave, or of what was loaded. */
bool goc_code_adjacent(const struct goc_code *code, struct goc_symbol first, struct goc_symbol second);
