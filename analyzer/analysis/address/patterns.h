/* What the bytes of a wild pointer say of where it came from. Both give NULL if they say nothing. */
#pragma once

#include "corefile/base/vec.h"
#include "corefile/mem/mem.h"

/* The bytes in the order in which they lay in memory, if they read as text. */
const char *goc_pointer_as_text(struct cf_arena *arena, const struct cf_mem *mem, uint64_t pointer);

/* Who fills memory with that pattern. The pointer may have a small offset added. */
const char *goc_poison_of(const struct cf_mem *mem, uint64_t pointer);
