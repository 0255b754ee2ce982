/* What the searches for each kind of waste share. */
#pragma once

#include "analyzer/analysis/heap/waste_model.h"

struct goc_waste_search {
    struct goc_query *query;
    const struct goc_spanning_tree *spanning;
    const struct goc_census *census;
    struct cf_arena scratch;
    struct cf_map rows; /* by node and kind */
    uint64_t quota;     /* the bytes of one node's objects that are looked at */
    bool sampled;
};

/* The row to add to, made on first use; NULL when out of memory. */
static inline struct goc_waste *goc_waste_row(struct goc_waste_search *search, enum goc_waste_kind kind, uint32_t node)
{
    uint64_t key = (uint64_t)node * GOC_WASTE_KINDS + kind;
    struct goc_waste *row = cf_map_get(&search->rows, key);
    if (row != NULL)
        return row;
    row = CF_NEW(&search->scratch, struct goc_waste, 1);
    if (row == NULL || cf_map_put(&search->scratch, &search->rows, key, row) != CF_OK)
        return NULL;
    *row = (struct goc_waste){ kind, &search->spanning->tree.all.items[node] };
    return row;
}

/* One in so many objects of a node is looked at, and stands for that many. */
static inline uint64_t goc_waste_stride(struct goc_waste_search *search, const struct goc_heap_node *node)
{
    enum {
        LEAST_SAMPLED = 32
    };
    uint64_t stride = CF_MIN(node->self.bytes / search->quota, node->self.objects / LEAST_SAMPLED) | 1;
    search->sampled |= stride > 1;
    return stride;
}

/* Pinned buffers, spare capacity and duplicates. */
CF_MUST enum cf_status goc_find_slice_waste(struct goc_waste_search *search);
