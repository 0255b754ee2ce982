/* What the two halves of the verdict's section share. */
#pragma once

#include "analyzer/analysis/crash/listing.h"
#include "analyzer/report/common/section.h"

struct goc_crash_view {
    const struct goc_verdict *verdict;
    const struct goc_call *own_call; /* the innermost outside the standard library too; may be NULL */
    struct goc_code_listing code;
    struct goc_source_listing source;
};

/* Valid once the section is prepared. */
const struct goc_crash_view *goc_crash_view(const struct goc_report *report);

const char *goc_crash_kind_name(enum goc_crash_kind kind);

/* "read", "write" or "execute"; NULL if unknown. */
const char *goc_verdict_kind_name(const struct goc_verdict *verdict); /* NULL if the core has lost it */
const char *goc_access_name(enum cf_access access);

void goc_present_crash(const struct goc_report *report, const void *prepared, struct goc_doc *doc);
