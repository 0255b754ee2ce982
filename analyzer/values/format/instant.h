/* The moment that a time.Time stands for. */
#pragma once

#include "analyzer/runtime/access/value.h"

#define GOC_SECOND INT64_C(1000000000)

struct goc_instant {
    int64_t unix_seconds;
    uint32_t nanoseconds;
    int32_t zone; /* seconds east of UTC; 0 too where its location does not tell */
};

CF_MUST enum cf_status goc_read_instant(struct goc_value time, struct goc_instant *out);

/* Unix nanoseconds from the `wall` field of a Time that time.Now gave; 0 for any other. */
int64_t goc_time_of_reading(uint64_t wall);
