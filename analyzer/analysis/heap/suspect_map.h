/* Which suspect each node of the spanning tree belongs to, and what follows from that for its objects. */
#pragma once

#include "analyzer/analysis/heap/suspects_model.h"

struct goc_suspect_map {
    struct goc_query *query;
    struct goc_suspects *suspects;
    uint8_t *suspect_of; /* by node: its index + 1, or 0 */
    bool *is_head;       /* by node: the suspect's own objects, not those behind them */
};

/* Sets `retained` and `shared_with`. Two suspects that hold the same objects become one, and the other retains 0. */
CF_MUST enum cf_status goc_settle_sharing(const struct goc_suspect_map *suspect_map);

/* Sets `allocated_at`. */
CF_MUST enum cf_status goc_find_allocation_sites(const struct goc_suspect_map *suspect_map);
