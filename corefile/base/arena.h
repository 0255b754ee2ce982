/* Memory that is released all at once. A zeroed arena is ready for use; allocators return NULL when out of memory. */
#pragma once

#include "corefile/base/status.h"

#include <stdarg.h>

struct cf_arena {
    struct cf_arena_block *blocks;
    uint8_t *next;
    size_t left;
};

void cf_arena_fini(struct cf_arena *arena);

/* Makes all that `from` holds last as long as `arena`, and leaves `from` empty. */
void cf_arena_adopt(struct cf_arena *arena, struct cf_arena *from);

/* Zeroed room for `count` items. */
void *cf_arena_alloc(struct cf_arena *arena, size_t count, size_t size);
#define CF_NEW(arena, type, count) ((type *)cf_arena_alloc((arena), (count), sizeof(type)))

/* The same, for a large table that will be filled and read at random: it asks the kernel for huge pages. */
void *cf_arena_table(struct cf_arena *arena, size_t count, size_t size);

/* Enlarges an allocation of exactly `old_size` bytes; the added part is not zeroed. Large ones leave no copy behind. */
void *cf_arena_grow(struct cf_arena *arena, void *old, size_t old_size, size_t new_size);

/* Returns a large allocation to the system early. A small one stays until the arena ends. */
void cf_arena_release(struct cf_arena *arena, void *memory, size_t size);

/* A copy with a NUL after it. */
void *cf_arena_copy(struct cf_arena *arena, const void *bytes, size_t size);
char *cf_arena_printf(struct cf_arena *arena, const char *format, ...) CF_PRINTF(2, 3);
char *cf_arena_vprintf(struct cf_arena *arena, const char *format, va_list args) CF_PRINTF(2, 0);
