/* The Ps' timers, as part of the scheduler's section. */
#pragma once

#include "analyzer/report/common/section.h"

/* The key "timers". */
void goc_describe_timers(struct goc_runtime *rt, struct goc_sink *out);
void goc_present_timers(const struct goc_report *report, struct goc_doc *doc);

/* The nanoseconds left until `when` on the runtime's clock, or null. */
void goc_put_time_until(struct goc_runtime *rt, struct goc_sink *out, const char *key, int64_t when);
