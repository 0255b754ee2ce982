/* Tables with an entry for every slot of the heap, by goc_object_id. They are most of gocore's memory. */
#pragma once

#include "corefile/base/vec.h"

#include <string.h>

static inline bool goc_bit(const uint64_t *bits, uint32_t index)
{
    return (bits[index / 64] >> index % 64 & 1) != 0;
}

static inline void goc_set_bit(uint64_t *bits, uint32_t index)
{
    bits[index / 64] |= (uint64_t)1 << index % 64;
}

/* NULL when out of memory. */
static inline uint64_t *goc_new_bits(struct cf_arena *arena, uint32_t count)
{
    return CF_NEW(arena, uint64_t, count / 64 + 1);
}

/* The first set bit from `index` on; `end` if there is none before that. */
static inline uint32_t goc_next_bit(const uint64_t *bits, uint32_t index, uint32_t end)
{
    for (; index < end; index = index / 64 * 64 + 64) {
        uint64_t rest = bits[index / 64] >> index % 64;
        if (rest != 0)
            return CF_MIN(index + (uint32_t)__builtin_ctzll(rest), end);
    }
    return end;
}

/* Numbers of types, roots or groups. Those mostly fit 16 bits, and then the pages of `high` are never touched. */
struct goc_id_table {
    uint16_t *low;
    size_t stride; /* of `low`, which may be a field of larger entries */
    uint16_t *high;
    bool wide;
};

/* `low` must be all zero. */
CF_MUST static inline enum cf_status goc_id_table_init(struct goc_id_table *table, struct cf_arena *arena,
                                                       uint32_t count, uint16_t *low, size_t entry_size)
{
    *table = (struct goc_id_table){ low, entry_size / sizeof *low, cf_arena_table(arena, count, sizeof(uint16_t)) };
    return table->low != NULL && table->high != NULL ? CF_OK : CF_NO_MEMORY;
}

static inline uint16_t *goc_id_low(const struct goc_id_table *table, uint32_t id)
{
    return &table->low[id * table->stride];
}

static inline uint32_t goc_id_get(const struct goc_id_table *table, uint32_t id)
{
    uint32_t value = *goc_id_low(table, id);
    return __builtin_expect(table->wide, false) ? value | (uint32_t)table->high[id] << 16 : value;
}

static inline void goc_id_set(struct goc_id_table *table, uint32_t id, uint32_t value)
{
    *goc_id_low(table, id) = (uint16_t)value;
    if (__builtin_expect(value > UINT16_MAX || table->wide, false)) {
        table->high[id] = (uint16_t)(value >> 16);
        table->wide = true;
    }
}

/* The first id after `id` that has another value, or `end`. Neighbours are mostly alike, so sweeps go by runs. */
static inline uint32_t goc_id_run_end(const struct goc_id_table *table, uint32_t id, uint32_t end)
{
    uint32_t value = goc_id_get(table, id);
    if (table->wide) {
        while (++id < end && goc_id_get(table, id) == value)
            continue;
        return id;
    }
    const uint16_t *low = goc_id_low(table, id);
    size_t stride = table->stride;
    for (; end - id > 4 && ((low[stride] ^ value) | (low[2 * stride] ^ value) | (low[3 * stride] ^ value) |
                            (low[4 * stride] ^ value)) == 0;
         id += 4)
        low += 4 * stride;
    while (++id < end && *(low += stride) == value)
        continue;
    return id;
}

/* What the walk knows of an object lies together, so that a pointer to it misses the cache only once. */
struct goc_id_entry {
    uint32_t link;  /* links.h */
    uint16_t tag;   /* typer.h */
    uint16_t group; /* its owner (marks.h) during the census, and then its node in the spanning tree */
};
