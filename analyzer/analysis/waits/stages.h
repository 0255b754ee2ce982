/* The stages of goc_waits, in their order. */
#pragma once

#include "analyzer/analysis/waits/waits.h"

CF_MUST enum cf_status goc_collect_resources(struct goc_runtime *rt, struct goc_waits *waits);

/* Who holds each lock, and who owes each WaitGroup a Done. */
CF_MUST enum cf_status goc_infer_holders(struct goc_runtime *rt, struct goc_waits *waits);

CF_MUST enum cf_status goc_find_deadlocks(struct goc_target *target, struct goc_waits *waits);

/* Tells the Done channels of contexts, and gives those with a deadline their `due`. */
CF_MUST enum cf_status goc_find_contexts(struct goc_runtime *rt, struct goc_waits *waits);

/* A Once is also found at the address of its mutex. NULL if nobody waits there. */
static inline struct goc_resource *goc_resource_at(const struct goc_waits *waits, cf_addr addr)
{
    return cf_map_get(&waits->by_address, addr);
}
