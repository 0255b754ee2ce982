/* The verdict's part about a death for lack of memory. */
#pragma once

#include "analyzer/report/common/section.h"

/* The key "out_of_memory", which is null after any other death. */
void goc_describe_out_of_memory(const struct goc_report *report, struct goc_sink *out);

/* Says nothing after any other death. */
void goc_present_out_of_memory(const struct goc_report *report, struct goc_doc *doc);
