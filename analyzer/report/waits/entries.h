/* Folds alike resources together, ranks them, and chooses those that the text has room for. */
#pragma once

#include "analyzer/report/waits/view.h"

/* Sets the `limits`, `entries` and `unlisted` of a view that has its details and positions. */
CF_MUST enum cf_status goc_choose_wait_entries(const struct goc_report *report, struct cf_arena *arena,
                                               struct goc_waits_view *view);
