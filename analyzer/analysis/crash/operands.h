/* The maps and channels that the program handed to the runtime, and their names. */
#pragma once

#include "analyzer/analysis/crash/symbolic.h"
#include "analyzer/runtime/stack/unwind.h"

/* One of the first five arguments of the unwinder's frame; 0 if it is lost. */
uint64_t goc_argument_or_zero(const struct goc_unwinder *u, unsigned index);

/* Searches from the globals, and the variables of `g` unless that is NULL. NULL if there is no name. */
const char *goc_name_from_variables(struct goc_runtime *rt, cf_addr addr, const struct goc_g *g);

/* How the caller, which may be NULL, spells an argument of the call that it is in. Zeroed unless it is of `kind`. */
struct goc_symbolic goc_trace_argument(struct goc_runtime *rt, const struct goc_call *caller, unsigned index,
                                       enum goc_kind kind);
