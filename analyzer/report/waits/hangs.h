/* The part of the view that says what is stuck outside the deadlocks, and what could not be told. */
#pragma once

#include "analyzer/report/waits/view.h"

/* Needs `waits` and `details`. Adds the leaks, the stalls and the doubts. */
CF_MUST enum cf_status goc_prepare_hangs(struct goc_report *report, struct goc_waits_view *view,
                                         struct cf_error *error);
