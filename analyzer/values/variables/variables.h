/* What DWARF says of a function's variables. Results are cached, so these can be called for every frame. */
#pragma once

#include "analyzer/runtime/access/runtime.h"
#include "analyzer/types/variable.h"

/* The variables of a physical frame, inlined calls included. Never NULL; empty without DWARF. */
const struct goc_scope *goc_scope_at(struct goc_runtime *rt, const struct goc_site *site);

/*
 * Whether another argument is said to be in the same place. After `a, b = b, a`, the compiler gives both the places of
 * either, for the whole function.
 */
bool goc_is_mixed_up(const struct goc_scope *scope, const struct goc_variable *argument);

/*
 * The object that a func value points to, given its first word, as a struct of the captured variables. One that is
 * captured by reference is a pointer named "&x". NULL if it captures nothing, or if DWARF does not tell (before
 * Go 1.23).
 */
const struct goc_type *goc_closure_type(struct goc_runtime *rt, cf_addr code);
