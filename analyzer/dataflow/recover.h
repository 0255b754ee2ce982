/*
 * Go saves no register across a call or a panic. But the same value often lies in a slot of the frame, of its callee or
 * of a caller, and the code tells which.
 */
#pragma once

#include "analyzer/dataflow/flow.h"
#include "analyzer/runtime/stack/unwind.h"
#include "analyzer/types/variable.h"

/* Decodes a function into the query's arena, without following its values. */
CF_MUST enum cf_status goc_read_blocks(struct goc_runtime *rt, const struct goc_func *func, struct goc_blocks *out);

/* The cursor of the function's flow, before the instruction at `pc`. NULL if it cannot be followed there. */
struct goc_cursor *goc_seek_pc(struct goc_runtime *rt, const struct goc_func *func, cf_addr pc, bool exact);

/* A fault's registers are lost, but the g keeps its address. False unless the unwinder's frame is that of the fault. */
bool goc_fault_address(const struct goc_unwinder *u, cf_addr *out);

/* What `reg` held where the unwinder's frame stopped. `callee` is the frame before it, or NULL. */
CF_MUST enum cf_status goc_recover_register(const struct goc_unwinder *u, const struct goc_frame *callee, int reg,
                                            uint64_t *out);

/*
 * What `argument` was when the unwinder's frame was entered. Unless `exact`, a value that the code loaded from outside
 * its frame is loaded again, though it may have changed since.
 */
CF_MUST enum cf_status goc_recover_argument(const struct goc_unwinder *u, struct goc_recipe argument, bool exact,
                                            uint64_t *out);

/* The rest are not exact either. */

/* As goc_recover_register. */
CF_MUST enum cf_status goc_reload_register(const struct goc_unwinder *u, int reg, uint64_t *out);

/* How a register at `pc`, or what the call there passes, comes from the state at the entry. */
bool goc_origin_at(struct goc_runtime *rt, const struct goc_func *func, cf_addr pc, const struct goc_recipe *recipe,
                   struct goc_recipe *out);

/* What another call of the frame's function, at `pc`, has passed or is going to. */
CF_MUST enum cf_status goc_reload_passed(const struct goc_unwinder *u, cf_addr pc, const struct goc_recipe *argument,
                                         uint64_t *out);

/* Whether two pieces came into the frame as consecutive words of one value. */
bool goc_pieces_adjacent(const struct goc_unwinder *u, const struct goc_piece pieces[2]);
