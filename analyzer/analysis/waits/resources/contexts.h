/* Recognises the channels that are the Done channel of a context. */
#pragma once

#include "analyzer/analysis/waits/model/model.h"

struct goc_context {
    cf_addr addr;     /* 0 if the resource is not known to be a Done channel */
    int64_t deadline; /* its own or a parent's, on the runtime's clock; 0 if it has none */
    uint64_t children;
};

/* `contexts` is zeroed, and parallel to the resources. */
CF_MUST enum cf_status goc_find_contexts(struct goc_runtime *rt, const struct goc_waits *waits,
                                         struct goc_context *contexts);
