/* Runs the analyses of the `sched` section. */
#include "analyzer/report/sched/view.h"

static enum cf_status add_ms(struct goc_runtime *rt, bool with_calls, struct goc_sched_view *view)
{
    CF_EACH (m, &goc_goroutines(rt)->ms) {
        struct goc_m_row row = { m, goc_p_of(view->sched, m) };
        if (with_calls && m->g != NULL)
            row.call = goc_waiting_call(goc_stack_of(rt, m->g));
        CF_TRY(CF_PUSH(rt->query->arena, &view->ms, row));
    }
    return CF_OK;
}

static int compare_timers(const void *a, const void *b)
{
    const struct goc_timer *left = ((const struct goc_timer_row *)a)->timer;
    const struct goc_timer *right = ((const struct goc_timer_row *)b)->timer;
    if (left->p != right->p)
        return CF_ORDER(left->p, right->p);
    return left->when != right->when ? CF_ORDER(left->when, right->when) : CF_ORDER(left->addr, right->addr);
}

static enum cf_status add_timers(struct goc_runtime *rt, struct goc_sched_view *view)
{
    const struct goc_timers *timers = goc_timers(rt);
    view->timers_incomplete = timers->incomplete;
    CF_EACH (timer, &timers->all) {
        struct goc_timer_row row = { timer, timer->kind == GOC_TIMER_SLEEP ? goc_g_at(rt, timer->argument) : NULL };
        row.due_in.known = goc_time_until(rt, timer->when, &row.due_in.value);
        CF_TRY(CF_PUSH(rt->query->arena, &view->timers, row));
    }
    CF_SORT(&view->timers, compare_timers);
    return goc_spend(rt->query, timers->all.len);
}

static enum cf_status fill_view(const struct goc_report *report, struct goc_sched_view *view)
{
    struct goc_runtime *rt = report->target->rt;
    view->sched = goc_sched(rt);
    CF_TRY(goc_query_status(rt->query));
    if (view->sched == NULL)
        return CF_NO_MEMORY;
    view->detailed = report->json || !report->digest || report->options->all;
    if (!view->detailed)
        return CF_OK;
    CF_TRY(add_ms(rt, !report->json, view));
    return add_timers(rt, view);
}

static enum cf_status prepare(struct goc_report *report, struct cf_error *error, const void **prepared)
{
    if (report->target->rt == NULL)
        return CF_OK;
    struct goc_sched_view *view = CF_NEW(report->target->query->arena, struct goc_sched_view, 1);
    enum cf_status status = view != NULL ? fill_view(report, view) : CF_NO_MEMORY;
    *prepared = view;
    return status == CF_OK ? CF_OK : cf_fail(error, status, "cannot read the scheduler: %s", cf_status_text(status));
}

const struct goc_section goc_sched_section = { .prepare = prepare,
                                               .describe = goc_describe_sched,
                                               .present = goc_present_sched };
