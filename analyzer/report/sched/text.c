/* The `sched` section, for people. */
#include "analyzer/report/common/frames.h"
#include "analyzer/report/sched/view.h"

#include <inttypes.h>

enum {
    QUEUE_SHOWN = 10,
    TIMERS_PER_P = 10,
};

static struct goc_human human_figure(struct goc_figure figure)
{
    return figure.known && figure.value >= 0 ? goc_human_count((uint64_t)figure.value)
                                             : (struct goc_human){ "unknown" };
}

static void say_queue(struct goc_doc *doc, const struct goc_run_queue *queue, bool all)
{
    if (queue->gs.len > 0)
        goc_say_goroutines(doc, queue->gs.items, queue->gs.len, all ? SIZE_MAX : QUEUE_SHOWN);
    if (queue->incomplete)
        goc_say(doc, GOC_ALERT, "%s", queue->gs.len > 0 ? ", then unreadable" : "unreadable");
    else if (queue->gs.len == 0)
        goc_say(doc, GOC_DIM, "empty");
}

void goc_present_sched_summary(const struct goc_report *report, struct goc_doc *doc, const struct goc_sched *sched)
{
    goc_say(doc, GOC_PLAIN, "GOMAXPROCS %s (%s idle); ", human_figure(sched->gomaxprocs).text,
            human_figure(sched->idle_ps).text);
    goc_say(doc, GOC_PLAIN, "%zu Ms (%s idle, %s spinning, %s freed); ", sched->m_count,
            human_figure(sched->idle_ms).text, human_figure(sched->spinning_ms).text,
            human_figure(sched->freed_ms).text);
    goc_line(doc, GOC_PLAIN, "GC phase %s", sched->gc_phase != NULL ? sched->gc_phase : "unknown");

    const char *separator = "Goroutines: ";
    for (int status = 0; status < GOC_STATUS_COUNT; status++) {
        if (sched->by_status[status] == 0)
            continue;
        goc_say(doc, GOC_PLAIN, "%s%s %s", separator, goc_human_count(sched->by_status[status]).text,
                goc_status_name(status));
        separator = ", ";
    }
    goc_end_line(doc);

    size_t queued = 0;
    bool incomplete = !sched->gomaxprocs.known || sched->ps.len < (size_t)sched->gomaxprocs.value;
    CF_EACH (p, &sched->ps) {
        queued += p->queue.gs.len;
        incomplete |= p->queue.incomplete;
    }
    goc_say(doc, GOC_PLAIN, "Run queues: %s%s on Ps; the global one: ", incomplete ? "at least " : "",
            goc_human_count(queued).text);
    say_queue(doc, &sched->global_queue, report->options->all);
    goc_end_line(doc);
}

static void cell_id(struct goc_doc *doc, bool known, int64_t id)
{
    if (known)
        goc_cell(doc, GOC_PLAIN, "%" PRId64, id);
    else
        goc_cell(doc, GOC_DIM, "-");
}

void goc_present_ps(struct goc_doc *doc, const struct goc_sched *sched, bool all)
{
    goc_begin_table(doc, ">P|Status|>M|>Schedtick|>Syscalltick|Run queue");
    CF_EACH (p, &sched->ps) {
        cell_id(doc, true, p->id);
        goc_cell(doc, GOC_PLAIN, "%s", p->status != NULL ? p->status : "unknown");
        cell_id(doc, p->m != NULL, p->m != NULL ? p->m->id : 0);
        goc_cell(doc, GOC_PLAIN, "%s", goc_human_count(p->sched_tick).text);
        goc_cell(doc, GOC_PLAIN, "%s", goc_human_count(p->syscall_tick).text);
        goc_cell(doc, GOC_PLAIN, "%s", "");
        say_queue(doc, &p->queue, all);
    }
    goc_end_table(doc);
}

static const char *state_of(const struct goc_m *m)
{
    if (m->dying != 0)
        return "dying";
    if (m->thread == NULL)
        return "no thread";
    if (m->in_cgo)
        return "in C";
    if (m->g != NULL)
        return goc_status_name(m->g->status);
    return m->spinning ? "spinning" : m->blocked ? "asleep" : "in the runtime";
}

static void present_ms(struct goc_doc *doc, const struct goc_sched_view *view)
{
    goc_begin_table(doc, ">M|>Thread|>P|State|>Goroutine|In");
    CF_EACH (row, &view->ms) {
        const struct goc_m *m = row->m;
        const struct goc_p *p = row->p;
        cell_id(doc, true, m->id);
        cell_id(doc, m->thread != NULL, (int64_t)m->thread_id);
        cell_id(doc, p != NULL, p != NULL ? p->id : 0);
        goc_cell(doc, GOC_PLAIN, "%s", state_of(m));
        cell_id(doc, m->g != NULL, m->g != NULL ? (int64_t)m->g->id : 0);
        goc_cell(doc, GOC_PLAIN, "%s", "");
        if (row->call != NULL)
            goc_say_call(doc, row->call);
    }
    goc_end_table(doc);
}

static void present_timer(struct goc_doc *doc, const struct goc_timer_row *row)
{
    const struct goc_timer *timer = row->timer;
    const struct goc_g *sleeper = row->sleeper;
    goc_cell(doc, GOC_PLAIN, "%" PRId32, timer->p);
    goc_cell(doc, GOC_PLAIN, "%s", row->due_in.known ? goc_human_duration(row->due_in.value).text : "unknown");
    goc_cell(doc, GOC_PLAIN, "%s", timer->period != 0 ? goc_human_duration(timer->period).text : "-");
    if (sleeper != NULL)
        goc_cell(doc, GOC_PLAIN, "wakes goroutine %" PRIu64, sleeper->id);
    else if (timer->kind == GOC_TIMER_CHANNEL)
        goc_cell(doc, GOC_PLAIN, "sends on channel 0x%" PRIx64, timer->argument);
    else
        goc_cell(doc, GOC_PLAIN, "calls %s", timer->function != NULL ? timer->function : "an unknown function");
}

static void present_timers(const struct goc_report *report, struct goc_doc *doc, const struct goc_sched_view *view)
{
    size_t most = report->options->top > 0 ? (size_t)report->options->top : TIMERS_PER_P;
    size_t shown = 0;
    size_t on_this_p = 0;
    if (view->timers.len == 0) {
        goc_line(doc, GOC_PLAIN, view->timers_incomplete ? "The timers cannot be read." : "No timer is set.");
        return;
    }
    goc_begin_table(doc, ">P|>Due in|>Period|Timer");
    CF_EACH (row, &view->timers) {
        on_this_p = row != view->timers.items && row[-1].timer->p == row->timer->p ? on_this_p + 1 : 0;
        if (on_this_p < most || report->options->all) {
            present_timer(doc, row);
            shown++;
        }
    }
    goc_end_table(doc);
    if (shown < view->timers.len)
        goc_line(doc, GOC_DIM, "and %s later ones; --all lists each", goc_human_count(view->timers.len - shown).text);
}

void goc_present_sched(const struct goc_report *report, const void *prepared, struct goc_doc *doc)
{
    const struct goc_sched_view *view = prepared;
    if (view == NULL)
        return;
    const struct goc_sched *sched = view->sched;
    goc_begin_section(doc, "Scheduler");
    goc_present_sched_summary(report, doc, sched);
    if (!view->detailed) {
        goc_say(doc, GOC_DIM, "Every P, M and timer: ");
        goc_line(doc, GOC_COMMAND, "gocore sched");
    } else {
        goc_end_line(doc);
        goc_present_ps(doc, sched, report->options->all);
        goc_end_line(doc);
        present_ms(doc, view);
        goc_end_line(doc);
        present_timers(report, doc, view);
    }
    goc_end_section(doc);
}
