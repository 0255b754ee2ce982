/* Names of functions that do not depend on the Go release or on what the compiler inlined. */
#pragma once

#include "corefile/base/arena.h"

/* From a name as the traceback spells it. docs/triage.md gives the rules. NULL when out of memory. */
const char *goc_stable_name(struct cf_arena *arena, const char *function);
