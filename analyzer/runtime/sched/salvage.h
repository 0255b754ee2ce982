/* Finds what survives of the runtime's lists in a core that was cut before them. */
#pragma once

#include "analyzer/runtime/access/runtime.h"

struct goc_salvage {
    CF_VEC(cf_addr) gs; /* what may be a runtime.g, of a goroutine or of an M; the caller checks each */
};

/* Searches the memory on first use. Never NULL. */
const struct goc_salvage *goc_salvage(struct goc_runtime *rt);
