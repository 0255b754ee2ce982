/* What the two halves of the `memory` section share. */
#pragma once

#include "analyzer/analysis/memory/memory.h"
#include "analyzer/report/common/section.h"

/* NULL without a Go runtime. */
const struct goc_memory *goc_memory_of(const struct goc_report *report);
struct goc_account goc_account_of(const struct goc_report *report, const struct goc_memstats *stats);

void goc_present_memory(const struct goc_report *report, const void *prepared, struct goc_doc *doc);
