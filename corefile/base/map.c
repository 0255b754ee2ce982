#include "corefile/base/map.h"

enum cf_status cf_map_reserve(struct cf_arena *arena, struct cf_map *map, size_t count)
{
    if (count <= map->cap / 2)
        return CF_OK;
    if (count > SIZE_MAX / 4)
        return CF_NO_MEMORY;
    struct cf_map grown = { .cap = 16, .len = map->len };
    while (count > grown.cap / 2)
        grown.cap *= 2;
    grown.slots = cf_arena_table(arena, grown.cap, sizeof *grown.slots);
    if (grown.slots == NULL)
        return CF_NO_MEMORY;
    for (size_t i = 0; i < map->cap; i++)
        if (map->slots[i].value != NULL)
            *cf_map_probe(&grown, map->slots[i].key) = map->slots[i];
    cf_arena_release(arena, map->slots, map->cap * sizeof *map->slots);
    *map = grown;
    return CF_OK;
}

enum cf_status cf_map_put(struct cf_arena *arena, struct cf_map *map, uint64_t key, const void *value)
{
    if (value == NULL)
        return CF_INVALID;
    CF_TRY(cf_map_reserve(arena, map, map->len + 1));
    struct cf_map_slot *slot = cf_map_probe(map, key);
    map->len += slot->value == NULL;
    *slot = (struct cf_map_slot){ key, (void *)value };
    return CF_OK;
}
