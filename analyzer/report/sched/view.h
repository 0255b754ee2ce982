/* What the `sched` section shows. It has no view without a Go runtime. */
#pragma once

#include "analyzer/analysis/sched/sched.h"
#include "analyzer/extract/stacks.h"
#include "analyzer/report/common/section.h"
#include "analyzer/runtime/sched/timers.h"

struct goc_m_row {
    const struct goc_m *m;
    const struct goc_p *p;       /* NULL if it holds none */
    const struct goc_call *call; /* where its goroutine is; NULL if it has none, and in JSON */
};

struct goc_timer_row {
    const struct goc_timer *timer;
    const struct goc_g *sleeper; /* NULL unless it ends a time.Sleep */
    struct goc_figure due_in;    /* nanoseconds */
};

struct goc_sched_view {
    const struct goc_sched *sched;
    bool detailed; /* else only the summary is shown, and the rest is empty */
    CF_VEC(struct goc_m_row) ms;
    CF_VEC(struct goc_timer_row) timers; /* by P, then by time */
    bool timers_incomplete;
};

void goc_describe_sched(const struct goc_report *report, const void *prepared, struct goc_sink *out);
void goc_present_sched(const struct goc_report *report, const void *prepared, struct goc_doc *doc);

/* The parts that `top` shows too. */
void goc_present_sched_summary(const struct goc_report *report, struct goc_doc *doc, const struct goc_sched *sched);
void goc_present_ps(struct goc_doc *doc, const struct goc_sched *sched, bool all);
