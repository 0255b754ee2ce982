/* What a closure captures, where DWARF does not tell: before Go 1.23, and in a stripped binary. */
#pragma once

#include "analyzer/runtime/access/runtime.h"

/*
 * The struct that is allocated for closures of `func`, found in the code that makes them. Its first field is the
 * function. NULL if it cannot be found. It searches all functions, so keep the answer.
 */
const struct goc_type *goc_closure_struct(struct goc_runtime *rt, const struct goc_func *func);
