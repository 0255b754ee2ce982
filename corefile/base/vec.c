#include "corefile/base/vec.h"

#include <string.h>

bool cf_vec_grow(struct cf_arena *arena, void *items_field, size_t *cap, size_t item_size)
{
    size_t new_cap = *cap == 0 ? 2 : *cap * 2;
    size_t new_size;
    if (__builtin_mul_overflow(new_cap, item_size, &new_size))
        return false;
    void *items;
    memcpy(&items, items_field, sizeof items);
    items = cf_arena_grow(arena, items, *cap * item_size, new_size);
    if (items == NULL)
        return false;
    memcpy(items_field, &items, sizeof items);
    *cap = new_cap;
    return true;
}
