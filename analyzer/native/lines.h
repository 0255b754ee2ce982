/* Source lines and inlined calls of C code, from DWARF. */
#pragma once

#include "analyzer/native/object.h"

/* Fills function, file and line of up to CF_MAX_NESTING calls, innermost first, and gives their number. */
size_t goc_object_locations(struct goc_native *native, struct goc_object *object, cf_addr pc, struct goc_location *out);
