/* What is known of a suspect. */
#pragma once

#include "analyzer/analysis/heap/keys.h"
#include "analyzer/analysis/heap/node_path.h"

enum {
    GOC_MAX_SUSPECTS = 32,
    GOC_MAX_COHOLDERS = 3,
};

enum goc_suspect_kind {
    GOC_SUSPECT_OBJECTS, /* one large object, or many behind one field, as in a list or a tree */
    GOC_SUSPECT_MAP,
    GOC_SUSPECT_SLICE,
    GOC_SUSPECT_CHANNEL,
    GOC_SUSPECT_GOROUTINES,
    GOC_SUSPECT_TYPE, /* objects of one type in many places, none of which is large */
};

struct goc_suspect {
    enum goc_suspect_kind kind;
    const struct goc_heap_node *node; /* in the spanning tree; for GOC_SUSPECT_TYPE, the largest of them */
    struct goc_node_path path;
    const char *expression; /* for `print`; may be NULL */
    const char *type;       /* of the collection or the objects; NULL for goroutines */
    const char *entry_type; /* NULL if unknown */
    uint64_t entries;
    uint64_t collections; /* how many maps, slices or channels have those entries */
    uint64_t reached;     /* the bytes behind it */
    uint64_t retained;    /* those that would be freed without it, and without `shared_with` */
    const char *shared_with[GOC_MAX_COHOLDERS];
    size_t shared_count;
    struct goc_keys keys;
    const struct goc_location *allocated_at; /* NULL unless the heap profile sampled one of its objects */
    /* Since the older core, if there is one. */
    int64_t growth;
    int64_t entries_growth;
};

struct goc_suspects {
    const struct goc_spanning_tree *spanning;
    CF_VEC(struct goc_suspect) all; /* the most retained first */
};
