#include "corefile/base/map.h"

static enum cf_status double_capacity(struct cf_arena *arena, struct cf_map *map)
{
    struct cf_map grown = { .cap = map->cap == 0 ? 16 : map->cap * 2, .len = map->len };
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
    if (map->len * 2 >= map->cap)
        CF_TRY(double_capacity(arena, map));
    struct cf_map_slot *slot = cf_map_probe(map, key);
    map->len += slot->value == NULL;
    *slot = (struct cf_map_slot){ key, (void *)value };
    return CF_OK;
}
