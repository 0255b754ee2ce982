/*
 * A pointer that came in a register is lost with the registers of a fault. But the code says which loads led from it to
 * the faulting address, and in a small heap only one object may give that address by the same loads.
 */
#pragma once

#include "analyzer/dataflow/recipe.h"
#include "analyzer/runtime/stack/unwind.h"

/* `argument` is a register at the entry of the unwinder's frame, and `type` its type. False unless just one fits. */
bool goc_only_suspect(const struct goc_unwinder *u, const struct goc_recipe *argument, const struct goc_type *type,
                      cf_addr *out);
