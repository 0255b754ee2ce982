/* What a full report says about resources beyond the model. It costs more to find, and a signature needs none of it. */
#pragma once

#include "analyzer/analysis/lookup/descriptors.h"
#include "analyzer/analysis/names/name.h"
#include "analyzer/analysis/waits/resources/contexts.h"

struct goc_resource_details {
    const struct goc_name *name; /* NULL if none was found */
    const char *type; /* "chan main.Job", "sync.Mutex", ..., one pointer for each; NULL if it has none or is unknown */
    const struct goc_type *element; /* of a channel; NULL if unknown */
    cf_addr context;                /* whose Done channel it is; else 0 */
    uint64_t context_children;
    const struct goc_connection *connection; /* of a descriptor; NULL if it was not found */
    int64_t due;                             /* the resource's own `due`, or the deadline of its context */
    int64_t time_left;                       /* nanoseconds until `due` */
    bool time_left_known;
};

/* Seeks names in their own variables for what those goroutines wait on, where `details` has none. */
CF_MUST enum cf_status goc_name_waits_of(struct goc_runtime *rt, const struct goc_waits *waits, const goc_g_list *gs,
                                         struct goc_resource_details *details);

/* `details` is zeroed, and parallel to the resources. Owners and deadlocks must be known: they guide the naming. */
CF_MUST enum cf_status goc_find_details(struct goc_runtime *rt, const struct goc_waits *waits,
                                        struct goc_resource_details *details);
