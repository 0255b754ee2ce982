/* The parts of the scheduler's section that `top` shows too. */
#pragma once

#include "analyzer/analysis/sched/sched.h"
#include "analyzer/report/common/section.h"

void goc_present_sched_summary(const struct goc_report *report, struct goc_doc *doc, const struct goc_sched *sched);
void goc_present_ps(struct goc_doc *doc, const struct goc_sched *sched, bool all);
