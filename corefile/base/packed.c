#include "corefile/base/packed.h"

enum {
    CACHE_LINE = 64,
    HUGE_PAGE = 2 << 20,
    PACKED_FROM = 128 << 10, /* more than any other block of an arena has left, so the room is still zero */
    ROOM_AFTER = 32 << 20    /* for later allocations; it costs no memory until it is used */
};

#ifdef GOCORE_SANITIZE
static const bool packs = false; /* so that overruns are seen */
#else
static const bool packs = true;
#endif

static void skip_to(struct cf_arena *arena, size_t alignment)
{
    size_t skipped = -(uintptr_t)arena->next % alignment;
    arena->next += skipped;
    arena->left -= skipped;
}

void *cf_arena_packed(struct cf_arena *arena, size_t count, size_t size)
{
    if (__builtin_mul_overflow(count, size, &size) || size > SIZE_MAX / 4)
        return NULL;
    size_t needed = size + 2 * (size_t)CACHE_LINE;
    if (!packs || size < PACKED_FROM || (needed > arena->left && size < HUGE_PAGE))
        return cf_arena_alloc(arena, 1, size);
    if (needed > arena->left) {
        uint8_t *block = cf_arena_table(arena, 1, size + ROOM_AFTER);
        if (block == NULL)
            return cf_arena_alloc(arena, 1, size);
        arena->next = block;
        arena->left = size + ROOM_AFTER;
        skip_to(arena, HUGE_PAGE);
    }
    skip_to(arena, CACHE_LINE);
    void *array = arena->next;
    arena->next += size;
    arena->left -= size;
    skip_to(arena, CACHE_LINE);
    return array;
}
