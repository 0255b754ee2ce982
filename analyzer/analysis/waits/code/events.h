/* Reads a function's machine code into its summary, with inlined calls and helper functions included. */
#pragma once

#include "analyzer/analysis/waits/code/function.h"

/* Decodes each function once, and only those that call something of interest. */
struct goc_code_reader;

/*
 * `wanted` is a set of actions. Code that cannot be followed is noted as a cutoff of `question`. The reader, and all
 * that it gives, lives in `arena`.
 */
CF_MUST enum cf_status goc_code_reader_open(struct goc_runtime *rt, unsigned wanted, const char *question,
                                            struct cf_arena *arena, struct goc_code_reader **out);
void goc_code_reader_close(struct goc_code_reader *reader);

/* NULL if the function at `pc` does nothing that is wanted. A `deferred` one may do it through an interface. */
const struct goc_function *goc_read_function(struct goc_code_reader *reader, cf_addr pc, bool deferred);

/* Whether the function at `pc` is itself one of the sync package's or the runtime's, such as Unlock. */
bool goc_primitive_at(struct goc_code_reader *reader, cf_addr pc, enum goc_action *out);
