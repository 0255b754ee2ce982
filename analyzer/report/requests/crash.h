/* What the requests section adds to a crash's verdict. Both do nothing of note in a report without that section. */
#pragma once

#include "analyzer/report/common/section.h"

void goc_present_crash_request(const struct goc_report *report, struct goc_doc *doc);

/* The keys "request", "context" and "context_state". */
void goc_describe_crash_request(const struct goc_report *report, struct goc_sink *out);
