/* The `sched` section, for scripts. */
#include "analyzer/report/sched/view.h"

static const char *const timer_kinds[] = {
    [GOC_TIMER_OTHER] = "runtime",
    [GOC_TIMER_SLEEP] = "sleep",
    [GOC_TIMER_CHANNEL] = "channel",
    [GOC_TIMER_FUNCTION] = "function",
    [GOC_TIMER_DEADLINE] = "network deadline",
};

static void put_figure(struct goc_sink *out, const char *key, struct goc_figure figure)
{
    goc_put_int_if(out, key, figure.known, figure.value);
}

static void describe_queue(struct goc_sink *out, const char *key, const struct goc_run_queue *queue)
{
    goc_begin_list(out, key);
    CF_EACH (g, &queue->gs)
        goc_put_count(out, NULL, (*g)->id);
    goc_end_list(out);
}

static void describe_p(struct goc_sink *out, const struct goc_p *p)
{
    goc_begin_record(out, NULL);
    goc_put_int(out, "id", p->id);
    goc_put_name(out, "status", p->status);
    goc_put_count(out, "schedtick", p->sched_tick);
    goc_put_count(out, "syscalltick", p->syscall_tick);
    goc_put_int_if(out, "m", p->m != NULL, p->m != NULL ? p->m->id : 0);
    describe_queue(out, "run_queue", &p->queue);
    goc_end_record(out);
}

static void describe_m(struct goc_sink *out, const struct goc_m *m, const struct goc_p *p)
{
    goc_begin_record(out, NULL);
    goc_put_int(out, "id", m->id);
    goc_put_count_if(out, "thread", m->thread != NULL || m->thread_id != 0, m->thread_id);
    goc_put_int_if(out, "p", p != NULL, p != NULL ? p->id : 0);
    goc_put_count_if(out, "goroutine", m->g != NULL, m->g != NULL ? m->g->id : 0);
    goc_put_bool(out, "spinning", m->spinning);
    goc_put_bool(out, "blocked", m->blocked);
    goc_put_bool(out, "in_cgo", m->in_cgo);
    goc_put_bool(out, "dying", m->dying != 0);
    goc_end_record(out);
}

static void describe_timer(struct goc_sink *out, const struct goc_timer_row *row)
{
    const struct goc_timer *timer = row->timer;
    goc_begin_record(out, NULL);
    goc_put_int(out, "p", timer->p);
    goc_put_name(out, "kind", timer_kinds[timer->kind]);
    put_figure(out, "due_in_ns", row->due_in);
    goc_put_int_if(out, "period_ns", timer->period != 0, timer->period);
    goc_put_name(out, "function", timer->function);
    goc_put_count_if(out, "goroutine", row->sleeper != NULL, row->sleeper != NULL ? row->sleeper->id : 0);
    goc_put_addr_if(out, "channel", timer->kind == GOC_TIMER_CHANNEL, timer->argument);
    goc_end_record(out);
}

void goc_describe_sched(const struct goc_report *report, const void *prepared, struct goc_sink *out)
{
    (void)report;
    const struct goc_sched_view *view = prepared;
    if (view == NULL) {
        goc_put_null(out, "sched");
        return;
    }
    const struct goc_sched *sched = view->sched;
    goc_begin_record(out, "sched");
    put_figure(out, "gomaxprocs", sched->gomaxprocs);
    goc_put_name(out, "gc_phase", sched->gc_phase);
    if (sched->stopping_world.known)
        goc_put_bool(out, "stopping_world", sched->stopping_world.value != 0);
    else
        goc_put_null(out, "stopping_world");
    put_figure(out, "idle_ps", sched->idle_ps);
    put_figure(out, "idle_ms", sched->idle_ms);
    put_figure(out, "idle_locked_ms", sched->idle_locked_ms);
    put_figure(out, "spinning_ms", sched->spinning_ms);
    put_figure(out, "created_ms", sched->created_ms);
    put_figure(out, "freed_ms", sched->freed_ms);
    goc_begin_record(out, "goroutine_counts");
    for (int status = 0; status < GOC_STATUS_COUNT; status++)
        goc_put_count(out, goc_status_name(status), sched->by_status[status]);
    goc_end_record(out);
    describe_queue(out, "global_run_queue", &sched->global_queue);
    goc_begin_list(out, "ps");
    CF_EACH (p, &sched->ps)
        describe_p(out, p);
    goc_end_list(out);
    goc_begin_list(out, "ms");
    CF_EACH (row, &view->ms)
        describe_m(out, row->m, row->p);
    goc_end_list(out);
    goc_begin_list(out, "timers");
    CF_EACH (row, &view->timers)
        describe_timer(out, row);
    goc_end_list(out);
    goc_end_record(out);
}
