/* What the verdict adds for a death for lack of memory. `view` is NULL for any other. */
#pragma once

#include "analyzer/report/crash/view.h"

void goc_describe_out_of_memory(struct goc_sink *out, const struct goc_out_of_memory_view *view);
void goc_present_out_of_memory(const struct goc_report *report, struct goc_doc *doc,
                               const struct goc_out_of_memory_view *view);
