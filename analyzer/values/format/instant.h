/* The moment that a time.Time stands for. */
#pragma once

#include "analyzer/runtime/access/value.h"

struct goc_instant {
    int64_t unix_seconds;
    uint32_t nanoseconds;
    int32_t zone; /* seconds east of UTC; 0 too where its location does not tell */
};

CF_MUST enum cf_status goc_read_instant(struct goc_value time, struct goc_instant *out);
