/* Names of functions that do not depend on the Go release or on what the compiler inlined. */
#pragma once

#include "analyzer/snapshot/snapshot.h"

/* From a name as the traceback spells it. docs/triage.md gives the rules. NULL when out of memory. */
const char *goc_stable_name(struct cf_arena *arena, const char *function);

/* The same for a call of Go code, where the binary can tell what the name leaves out. */
const char *goc_stable_call_name(struct cf_arena *arena, const struct goc_line_tables *tables,
                                 const struct goc_call *call);
