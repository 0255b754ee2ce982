/* What the files of the waits section share, and its parts in other sections. */
#pragma once

#include "analyzer/analysis/waits/leaks.h"
#include "analyzer/report/common/section.h"

/* For the verdict. Presents nothing without a deadlock. */
void goc_present_deadlock_verdict(const struct goc_report *report, struct goc_doc *doc);

/* For a verdict that blames nobody and has no deadlock: the locks and WaitGroups that most goroutines wait on. */
void goc_present_hang_hints(const struct goc_report *report, struct goc_doc *doc);

void goc_present_deadlocks(const struct goc_report *report, struct goc_doc *doc, const struct goc_waits *waits);
void goc_present_leaks(const struct goc_report *report, struct goc_doc *doc, const struct goc_waits *waits,
                       const struct goc_leaks *leaks);
void goc_present_resources(const struct goc_report *report, struct goc_doc *doc, const struct goc_waits *waits);

void goc_describe_resource(const struct goc_report *report, struct goc_sink *out, const struct goc_waits *waits,
                           const struct goc_resource *resource);

void goc_present_wait_graph(const struct goc_report *report, struct goc_doc *doc, const struct goc_waits *waits);
CF_MUST enum cf_status goc_write_wait_graph(const struct goc_report *report, const struct goc_waits *waits,
                                            FILE *stream);
