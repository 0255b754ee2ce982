/* The nodes of the spanning tree that are collections, and how many entries they have. */
#pragma once

#include "analyzer/analysis/heap/spanning.h"

enum goc_collection {
    GOC_NO_COLLECTION,
    GOC_COLLECTION_MAP,
    GOC_COLLECTION_SLICE, /* of anything but bytes */
    GOC_COLLECTION_CHANNEL,
};

enum goc_collection goc_collection_of(const struct goc_spanning_tree *spanning, const struct goc_heap_node *node);

/* Whether it is the tables or the buffer of the collection above it. */
bool goc_is_storage(const struct goc_spanning_tree *spanning, const struct goc_heap_node *node);

/* The header of the map that `member`, of a GOC_COLLECTION_MAP, is or belongs to; 0 if unknown. */
cf_addr goc_map_header(const struct goc_spanning_tree *spanning, struct goc_object member);

struct goc_entries {
    uint64_t count;
    uint64_t collections;
};

/* The lengths of a node's collections, added up. With more than `most` of them, the sum is estimated from so many. */
struct goc_entries goc_count_entries(const struct goc_spanning_tree *spanning, const struct goc_heap_node *node,
                                     uint64_t most);
