/* Deadlocks, for people. */
#pragma once

#include "analyzer/report/waits/view.h"

/* Leaves its group open. */
void goc_begin_deadlock(const struct goc_report *report, const struct goc_waits_view *view, struct goc_doc *doc,
                        const struct goc_deadlock *deadlock);
void goc_present_deadlocks(const struct goc_report *report, const struct goc_waits_view *view, struct goc_doc *doc);
