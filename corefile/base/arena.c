#include "corefile/base/arena.h"

#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

struct cf_arena_block {
    struct cf_arena_block *next;
    struct cf_arena_block *previous;
    alignas(max_align_t) uint8_t bytes[];
};

enum {
    SHARED_BLOCK_SIZE = 64 * 1024
};

/* Allocations from this size on get a block of their own. Under ASan all do, so that it sees overruns. */
#ifdef GOCORE_SANITIZE
enum {
    OWN_BLOCK_FROM = 1
};
#else
enum {
    OWN_BLOCK_FROM = 8 * 1024
};
#endif

void cf_arena_fini(struct cf_arena *arena)
{
    while (arena->blocks != NULL) {
        struct cf_arena_block *block = arena->blocks;
        arena->blocks = block->next;
        free(block);
    }
    *arena = (struct cf_arena){ 0 };
}

static void link_block(struct cf_arena *arena, struct cf_arena_block *block)
{
    block->previous = NULL;
    block->next = arena->blocks;
    if (block->next != NULL)
        block->next->previous = block;
    arena->blocks = block;
}

static struct cf_arena_block *unlink_block(struct cf_arena *arena, void *memory)
{
    struct cf_arena_block *block = (void *)((uint8_t *)memory - offsetof(struct cf_arena_block, bytes));
    *(block->previous != NULL ? &block->previous->next : &arena->blocks) = block->next;
    if (block->next != NULL)
        block->next->previous = block->previous;
    return block;
}

void cf_arena_adopt(struct cf_arena *arena, struct cf_arena *from)
{
    while (from->blocks != NULL)
        link_block(arena, unlink_block(from, from->blocks->bytes));
    *from = (struct cf_arena){ 0 };
}

/* `block` may be NULL. */
static uint8_t *add_block(struct cf_arena *arena, struct cf_arena_block *block)
{
    if (block == NULL)
        return NULL;
    link_block(arena, block);
    return block->bytes;
}

/* A shared block is zeroed piece by piece: most arenas use little of theirs, and untouched pages cost nothing. */
void *cf_arena_alloc(struct cf_arena *arena, size_t count, size_t size)
{
    if (__builtin_mul_overflow(count, size, &size) || size > SIZE_MAX / 2)
        return NULL;
    if (size >= OWN_BLOCK_FROM)
        return add_block(arena, calloc(1, sizeof(struct cf_arena_block) + size));
    size = (size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if (size > arena->left || arena->next == NULL) {
        uint8_t *bytes = add_block(arena, malloc(sizeof(struct cf_arena_block) + SHARED_BLOCK_SIZE));
        if (bytes == NULL)
            return NULL;
        arena->next = bytes;
        arena->left = SHARED_BLOCK_SIZE;
    }
    arena->next += size;
    arena->left -= size;
    return memset(arena->next - size, 0, size);
}

void *cf_arena_table(struct cf_arena *arena, size_t count, size_t size)
{
    const size_t huge_page = 2 << 20;
    uint8_t *memory = cf_arena_alloc(arena, count, size);
    size_t skipped = -(uintptr_t)memory % huge_page;
    if (memory != NULL && count * size >= skipped + huge_page)
        (void)madvise(memory + skipped, (count * size - skipped) / huge_page * huge_page, MADV_HUGEPAGE);
    return memory;
}

void *cf_arena_grow(struct cf_arena *arena, void *old, size_t old_size, size_t new_size)
{
    if (new_size < old_size || new_size > SIZE_MAX / 2)
        return NULL;
    if (old_size < OWN_BLOCK_FROM) {
        void *memory = cf_arena_alloc(arena, 1, new_size);
        return memory != NULL && old_size > 0 ? memcpy(memory, old, old_size) : memory;
    }
    struct cf_arena_block *block = unlink_block(arena, old);
    struct cf_arena_block *grown = realloc(block, sizeof *block + new_size);
    if (grown == NULL) {
        link_block(arena, block);
        return NULL;
    }
    link_block(arena, grown);
    return grown->bytes;
}

void cf_arena_release(struct cf_arena *arena, void *memory, size_t size)
{
    if (memory != NULL && size >= OWN_BLOCK_FROM)
        free(unlink_block(arena, memory));
}

void *cf_arena_copy(struct cf_arena *arena, const void *bytes, size_t size)
{
    void *copy = size < SIZE_MAX ? cf_arena_alloc(arena, 1, size + 1) : NULL;
    return copy != NULL && size > 0 ? memcpy(copy, bytes, size) : copy;
}

char *cf_arena_vprintf(struct cf_arena *arena, const char *format, va_list args)
{
    va_list again;
    va_copy(again, args);
    int length = vsnprintf(NULL, 0, format, args);
    char *text = length < 0 ? NULL : cf_arena_alloc(arena, 1, (size_t)length + 1);
    if (text != NULL)
        vsnprintf(text, (size_t)length + 1, format, again);
    va_end(again);
    return text;
}

char *cf_arena_printf(struct cf_arena *arena, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = cf_arena_vprintf(arena, format, args);
    va_end(args);
    return text;
}
