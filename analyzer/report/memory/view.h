/* What the `memory` section shows. It has no view without a Go runtime. */
#pragma once

#include "analyzer/analysis/memory/memory.h"
#include "analyzer/report/common/section.h"

struct goc_memory_view {
    const struct goc_memory *memory;
    bool has_account; /* not in a digest, nor without the runtime's statistics */
    struct goc_account account;
};

void goc_describe_memory(const struct goc_report *report, const void *prepared, struct goc_sink *out);
void goc_present_memory(const struct goc_report *report, const void *prepared, struct goc_doc *doc);
