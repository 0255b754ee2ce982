/* Which sections each report has. */
#pragma once

#include "analyzer/report/common/section.h"

struct goc_placement {
    const struct goc_section *section;
    const char *reports; /* words; "--heap" stands for `analyze --heap` */
    unsigned findings;   /* those that its `prepare` can make */
};

/* In the order of a report, with the verdict first. NULL past the last. */
const struct goc_placement *goc_placement_at(size_t index);

bool goc_is_placed_in(const struct goc_placement *placement, const struct goc_report *report);
