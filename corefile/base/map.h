/* A map from 64-bit keys to pointers, for look-ups made once per frame or waiter. A zeroed one is empty. */
#pragma once

#include "corefile/base/arena.h"
#include "corefile/base/bytes.h"

struct cf_map_slot {
    uint64_t key;
    void *value; /* NULL in a free slot */
};

struct cf_map {
    struct cf_map_slot *slots;
    size_t cap; /* a power of two */
    size_t len;
};

/* Folds `value` into a running hash. Not stable across releases: never store or print it. */
static inline uint64_t cf_hash_mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * 0x9e3779b97f4a7c15U;
    return hash ^ (hash >> 32);
}

static inline uint64_t cf_hash_bytes(struct cf_bytes bytes)
{
    const size_t word = sizeof(uint64_t);
    uint64_t hash = cf_hash_mix(0, bytes.size);
    if (bytes.size < word)
        return cf_hash_mix(hash, cf_decode_uint(bytes.data, bytes.size, false));
    for (size_t at = 0; at < bytes.size - word; at += word)
        hash = cf_hash_mix(hash, cf_decode_uint(bytes.data + at, word, false));
    return cf_hash_mix(hash, cf_decode_uint(bytes.data + bytes.size - word, word, false));
}

static inline uint64_t cf_hash_text(const char *text)
{
    uint64_t hash = 0;
    for (; *text != '\0'; text++)
        hash = cf_hash_mix(hash, (uint8_t)*text);
    return hash;
}

static inline struct cf_map_slot *cf_map_probe(const struct cf_map *map, uint64_t key)
{
    size_t index = cf_hash_mix(0, key) & (map->cap - 1);
    while (map->slots[index].value != NULL && map->slots[index].key != key)
        index = (index + 1) & (map->cap - 1);
    return &map->slots[index];
}

/* NULL if absent. */
static inline void *cf_map_get(const struct cf_map *map, uint64_t key)
{
    return map->cap == 0 ? NULL : cf_map_probe(map, key)->value;
}

/* Adds or replaces. `value` must not be NULL. */
CF_MUST enum cf_status cf_map_put(struct cf_arena *arena, struct cf_map *map, uint64_t key, const void *value);
