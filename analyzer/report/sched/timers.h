/* The Ps' timers, as part of the scheduler's section. */
#pragma once

#include "analyzer/report/common/section.h"

/* The nanoseconds left until `when` on the runtime's clock, or null. */
void goc_put_time_until(struct goc_runtime *rt, struct goc_sink *out, const char *key, int64_t when);
