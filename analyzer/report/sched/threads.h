/* What the `threads` section shows. */
#pragma once

#include "analyzer/extract/threads.h"
#include "analyzer/report/common/section.h"

struct goc_threads_view {
    const struct goc_threads *threads;
    const struct cf_process *process;
    bool goroutines_known; /* all of them could be read */
};

void goc_describe_threads(const struct goc_report *report, const void *prepared, struct goc_sink *out);
void goc_present_threads(const struct goc_report *report, const void *prepared, struct goc_doc *doc);
