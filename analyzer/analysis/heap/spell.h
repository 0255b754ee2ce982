/* Spells the way to a pointer in source terms. The text holds none of the program's data. */
#pragma once

#include "analyzer/analysis/heap/roots.h"

/* Whether a type, global or function is the standard library's. */
bool goc_is_standard_name(const char *name);

/* Appends the way to the pointer at `offset` in an object, such as "[…].Buf". */
void goc_spell_step(const struct goc_object_layout *layout, uint64_t offset, struct cf_text *text);

/* Appends what follows the root's name on the way to this pointer: ".byToken", or ": conn.buf" for a local. */
void goc_spell_ref(const struct goc_root_set *root_set, const struct goc_root_ref *ref, struct cf_text *text);
