/* Reads functions into their summaries, through helper functions of any depth. */
#pragma once

#include "analyzer/analysis/waits/code/function.h"

/* Decodes only the functions that call something of interest. */
struct goc_code_reader;

/*
 * `wanted` is a set of actions. Without GOC_SEARCH_DEEP, a callee is a helper only if its own calls show that. Code
 * that cannot be followed is noted as a cutoff of `question`. The reader, and all that it gives, lives in `arena`.
 */
CF_MUST enum cf_status goc_code_reader_open(struct goc_runtime *rt, unsigned wanted, const char *question,
                                            struct cf_arena *arena, struct goc_code_reader **out);
void goc_code_reader_close(struct goc_code_reader *reader);

/* Whether it has read all that it was asked to. */
bool goc_code_reader_is_complete(const struct goc_code_reader *reader);

/* NULL if the function at `pc` is the runtime's or, unless `always`, does nothing that is wanted. */
const struct goc_function *goc_read_function(struct goc_code_reader *reader, cf_addr pc, bool always);

/* The primitive, or the effects of the function, that starts at `entry`. NULL if a call of it does not matter. */
const struct goc_function *goc_read_callee(struct goc_code_reader *reader, cf_addr entry);

/* The function as it acts where its indirect calls go as `bindings` say; itself if that cannot be worked out. */
const struct goc_function *goc_bind_function(struct goc_code_reader *reader, const struct goc_function *function,
                                             const struct goc_bindings *bindings);
