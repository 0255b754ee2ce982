/* The findings, for scripts (json.c) and as the first screen (text.c). The view is a goc_findings. */
#pragma once

#include "analyzer/report/findings/kinds/finding.h"

void goc_describe_findings(const struct goc_report *report, const void *view, struct goc_sink *out);
void goc_present_verdict(const struct goc_report *report, const void *view, struct goc_doc *doc);
