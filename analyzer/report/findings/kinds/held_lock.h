/* What the findings lock_not_released and lock_held share. The subject of both is a goc_held_lock. */
#pragma once

#include "analyzer/report/findings/kinds/finding.h"
#include "analyzer/report/waits/view.h"

CF_MUST enum cf_status goc_add_held_locks(struct goc_finder *finder, bool not_released);

/* The summary, which starts with `words`; and the waiters, after the kind's own evidence. */
void goc_begin_held_lock(const struct goc_report *report, const struct goc_finding *finding, struct goc_doc *doc,
                         const char *words);
void goc_end_held_lock(const struct goc_report *report, const struct goc_finding *finding, struct goc_doc *doc);
