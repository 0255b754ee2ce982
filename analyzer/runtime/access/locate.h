/* Finds the runtime's globals in a binary that has no DWARF. */
#pragma once

#include "analyzer/runtime/access/runtime.h"

/* Says what a report loses without DWARF, and whether the tables are older than the binary. */
void goc_remark_on_stripping(struct goc_runtime *rt);

/*
 * `global` has a name and a type. CF_NOT_FOUND if the program was linked without it, or if too few anchors are found;
 * CF_UNSUPPORTED, with a warning, if it is not laid out as its type says.
 */
CF_MUST enum cf_status goc_locate_global(struct goc_runtime *rt, const struct goc_global *global, cf_addr *out);
