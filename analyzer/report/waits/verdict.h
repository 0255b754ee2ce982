/* What waits add to the verdict of `analyze`. Both present nothing in other reports. */
#pragma once

#include "analyzer/report/common/section.h"

/* Presents nothing without a deadlock. */
void goc_present_deadlock_verdict(const struct goc_report *report, struct goc_doc *doc);

/* For a verdict that blames nobody and has no deadlock: the locks and WaitGroups that most goroutines wait on. */
void goc_present_hang_hints(const struct goc_report *report, struct goc_doc *doc);
