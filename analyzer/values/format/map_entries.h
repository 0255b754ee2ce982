/* A map's entries in the order of their keys, where those are strings or integers. */
#pragma once

#include "analyzer/runtime/access/value.h"

struct goc_map_entry {
    cf_addr key;
    cf_addr elem;
    uint64_t rank;        /* of a number */
    struct cf_bytes text; /* the start of a string */
};

struct goc_map_entries {
    uint64_t most; /* set by the caller, who also ends the arena */
    CF_VEC(struct goc_map_entry) all;
    struct cf_arena arena;
};

/* On failure, `out` holds those that could be read. */
CF_MUST enum cf_status goc_sort_entries(struct goc_runtime *rt, const struct goc_type *type, cf_addr map,
                                        struct goc_map_entries *out);
