/* For a send on or a close of a channel that does not allow it: which channel. */
#pragma once

#include "analyzer/analysis/crash/verdict.h"

struct goc_closed_channel {
    cf_addr addr;     /* 0 if it is nil or unknown */
    const char *name; /* NULL if unknown, as is the next */
    const char *type;
};

/* False for any other verdict, and if nothing is known of it. */
bool goc_find_closed_channel(struct goc_runtime *rt, const struct goc_verdict *verdict, struct goc_closed_channel *out);
