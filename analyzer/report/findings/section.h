/* The findings, for scripts (json.c) and as the first screen (text.c). The view is a goc_findings. */
#pragma once

#include "analyzer/report/findings/kinds/finding.h"

void goc_describe_findings(const struct goc_report *report, const void *view, struct goc_sink *out);
void goc_present_verdict(const struct goc_report *report, const void *view, struct goc_doc *doc);

/* The finding as the text report has it, redacted alike; NULL when out of memory. The caller frees it. */
char *goc_finding_text(const struct goc_report *report, const struct goc_finding *finding);
