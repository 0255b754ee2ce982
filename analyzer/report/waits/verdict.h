/* What waits add to the verdict of `analyze`. It presents nothing in other reports. */
#pragma once

#include "analyzer/report/common/section.h"

/* For a verdict that blames nobody and has no deadlock: the locks that most goroutines wait on, and where main is. */
void goc_present_hang_hints(const struct goc_report *report, struct goc_doc *doc);
