/* Whether memory can hold a value of a given struct type. It stands in for the types of locals, which need DWARF. */
#pragma once

#include "analyzer/runtime/access/runtime.h"

/* Each interface in it is nil or has an itab of that very interface, and its strings, slices and booleans are sane. */
bool goc_fields_conform(struct goc_runtime *rt, const struct goc_type *type, cf_addr addr);

/* That, and if it is in the heap, it is a whole object with the type's malloc header or size class. */
bool goc_object_conforms(struct goc_runtime *rt, const struct goc_type *type, cf_addr addr);
