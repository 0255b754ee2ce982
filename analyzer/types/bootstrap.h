/* Everything else is found through moduledata, whose layout changes with most releases. */
#pragma once

#include "analyzer/types/types.h"

struct goc_field_list {
    CF_VEC(struct goc_field) all; /* their types are NULL */
};

/* Reads the names and offsets of moduledata's fields from the binary itself, for a Go that has no table yet. */
CF_MUST enum cf_status goc_moduledata_fields(const struct goc_module *module, const struct cf_mem *mem,
                                             struct cf_arena *arena, struct goc_field_list *out);
