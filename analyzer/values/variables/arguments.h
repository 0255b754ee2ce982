/* Arguments that the function no longer needs, and that DWARF therefore has no place for. */
#pragma once

#include "analyzer/values/variables/locals.h"

/*
 * Gives the unavailable arguments among `locals`, which are those of the walk's call, the values that were passed, as
 * far as the code shows where they still are. With `guess`, a frame that crashed also gets those that its caller
 * loaded from memory, by loading them again. Arguments whose places DWARF has mixed up become unavailable.
 */
CF_MUST enum cf_status goc_recover_arguments(const struct goc_call_walk *walk, bool guess, struct cf_arena *arena,
                                             struct goc_locals *locals);

/* Whether the walk's call has crashed before it could change what its caller loaded. */
bool goc_may_reload_arguments(const struct goc_call_walk *walk);
