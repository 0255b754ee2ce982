/* Large arrays, packed side by side on huge pages: filling small pages costs several times as much. */
#pragma once

#include "corefile/base/arena.h"

/*
 * Zeroed room for an array that is going to be filled, and is never grown or released. After a large one, the arena's
 * small allocations go on the same pages.
 */
void *cf_arena_packed(struct cf_arena *arena, size_t count, size_t size);
#define CF_NEW_PACKED(arena, type, count) ((type *)cf_arena_packed((arena), (count), sizeof(type)))
