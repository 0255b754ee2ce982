/* The section of `gocore objects`. Its view is a goc_object_table. */
#pragma once

#include "analyzer/analysis/objects/table.h"
#include "analyzer/report/common/section.h"

void goc_describe_objects(const struct goc_report *report, const void *view, struct goc_sink *out);
void goc_present_objects(const struct goc_report *report, const void *view, struct goc_doc *doc);
