#include "corefile/base/intern.h"

#include "corefile/base/vec.h"

const struct cf_interned *cf_intern(struct cf_arena *arena, struct cf_intern_table *table, const void *bytes,
                                    size_t size, bool *added)
{
    uint64_t key = cf_hash_bytes((struct cf_bytes){ bytes, size });
    struct cf_interned *entry;
    while ((entry = cf_map_get(&table->by_hash, key)) != NULL &&
           (entry->size != size || memcmp(entry->bytes, bytes, size) != 0))
        key++;
    if (added != NULL)
        *added = entry == NULL;
    if (entry != NULL)
        return entry;
    entry = cf_arena_alloc(arena, 1, sizeof *entry + size + 1);
    if (entry == NULL)
        return NULL;
    entry->index = table->by_hash.len;
    entry->size = size;
    memcpy(entry->bytes, bytes, size);
    return cf_map_put(arena, &table->by_hash, key, entry) == CF_OK ? entry : NULL;
}
