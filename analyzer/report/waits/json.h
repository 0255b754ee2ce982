/* The keys `waits`, `deadlocks` and `leaks`, for scripts. */
#pragma once

#include "analyzer/report/waits/view.h"

/* Without a view, all three are null. */
void goc_describe_waits(const struct goc_waits_view *view, struct goc_sink *out);
