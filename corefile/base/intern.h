/* Numbers distinct byte strings from 0, in the order in which they first appear. A zeroed table is empty. */
#pragma once

#include "corefile/base/bytes.h"
#include "corefile/base/map.h"

struct cf_interned {
    size_t index;
    size_t size;
    char bytes[]; /* a NUL follows */
};

struct cf_intern_table {
    struct cf_map by_hash;
};

/* NULL when out of memory. `added`, which may be NULL, says whether it is new. */
const struct cf_interned *cf_intern(struct cf_arena *arena, struct cf_intern_table *table, const void *bytes,
                                    size_t size, bool *added);
