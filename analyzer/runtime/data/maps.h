/* Go's maps, in both layouts: buckets, and swiss tables from Go 1.24. `map` is always the map's own word. */
#pragma once

#include "analyzer/runtime/access/runtime.h"

enum {
    GOC_GROUP_SLOTS = 8
};

/* Where the keys, or the elements, lie in a group or bucket. */
struct goc_map_column {
    const struct goc_type *type;
    uint64_t offset;
    uint64_t stride;
    bool indirect; /* the slot points to a large value, which is an object of its own */
};

struct goc_map_shape {
    const struct goc_type *group; /* a struct; its fields describe every slot */
    struct goc_map_column keys;
    struct goc_map_column elems;
    uint64_t overflow; /* the offset of a bucket's link */
};

/* Cached. NULL if the type does not tell. */
const struct goc_map_shape *goc_map_shape(struct goc_runtime *rt, const struct goc_type *type);

enum goc_map_part {
    GOC_MAP_HEADER,
    GOC_MAP_INDEX, /* the directory, a table, or the record of overflow buckets */
    GOC_MAP_GROUPS,
};

/* A visitor that gives anything but CF_OK ends the walk with that status. Either may be NULL. */
struct goc_map_visitor {
    /* Each piece of the map's own memory, before its entries. Overflow buckets may lie within an earlier piece. */
    enum cf_status (*storage)(void *context, enum goc_map_part part, cf_addr addr, uint64_t size);
    /* The addresses of the values themselves, also where the slot is indirect. */
    enum cf_status (*entry)(void *context, cf_addr key, cf_addr elem);
    void *context;
};

/* Visits each entry once, also while the map grows. A nil map has none. */
CF_MUST enum cf_status goc_map_walk(struct goc_runtime *rt, const struct goc_type *type, cf_addr map,
                                    const struct goc_map_visitor *visitor);

CF_MUST enum cf_status goc_map_length(struct goc_runtime *rt, cf_addr map, uint64_t *out);
