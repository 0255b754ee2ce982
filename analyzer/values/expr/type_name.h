/* Types as a person writes them. The program need not have a pointer, slice or array type, only its element's. */
#pragma once

#include "analyzer/runtime/access/runtime.h"

/* All give NULL on failure. */
const struct goc_type *goc_type_spelled(struct goc_runtime *rt, struct cf_arena *arena, const char *name);
const struct goc_type *goc_pointer_to(const struct goc_runtime *rt, struct cf_arena *arena,
                                      const struct goc_type *elem);
const struct goc_type *goc_slice_of(const struct goc_runtime *rt, struct cf_arena *arena, const struct goc_type *elem);
struct goc_type *goc_array_of(struct cf_arena *arena, const struct goc_type *elem, uint64_t length);
