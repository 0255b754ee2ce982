#include "analyzer/report/sched/sched.h"

#include "analyzer/report/common/frames.h"
#include "analyzer/report/common/section.h"
#include "analyzer/report/sched/timers.h"

#include <inttypes.h>

enum {
    QUEUE_SHOWN = 10
};

static enum cf_status prepare(struct goc_report *report, struct cf_error *error, const void **prepared)
{
    (void)prepared;
    if (report->target->rt != NULL && goc_sched(report->target->rt) == NULL)
        return cf_fail(error, CF_NO_MEMORY, "out of memory while reading the scheduler");
    return CF_OK;
}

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

static void describe_m(struct goc_sink *out, const struct goc_sched *sched, const struct goc_m *m)
{
    const struct goc_p *p = goc_p_of(sched, m);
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

static void describe(const struct goc_report *report, const void *prepared, struct goc_sink *out)
{
    (void)prepared;
    struct goc_runtime *rt = report->target->rt;
    if (rt == NULL) {
        goc_put_null(out, "sched");
        return;
    }
    const struct goc_sched *sched = goc_sched(rt);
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
    CF_EACH (m, &goc_goroutines(rt)->ms)
        describe_m(out, sched, m);
    goc_end_list(out);
    goc_describe_timers(rt, out);
    goc_end_record(out);
}

static struct goc_human human_figure(struct goc_figure figure)
{
    return figure.known && figure.value >= 0 ? goc_human_count((uint64_t)figure.value)
                                             : (struct goc_human){ "unknown" };
}

static void say_queue(struct goc_doc *doc, const struct goc_run_queue *queue, bool all)
{
    if (queue->gs.len == 0)
        goc_say(doc, GOC_DIM, "empty");
    else
        goc_say_goroutines(doc, queue->gs.items, queue->gs.len, all ? SIZE_MAX : QUEUE_SHOWN);
}

void goc_present_sched_summary(const struct goc_report *report, struct goc_doc *doc, const struct goc_sched *sched)
{
    goc_say(doc, GOC_PLAIN, "GOMAXPROCS %s (%s idle); ", human_figure(sched->gomaxprocs).text,
            human_figure(sched->idle_ps).text);
    goc_say(doc, GOC_PLAIN, "%zu Ms (%s idle, %s spinning, %s freed); ", goc_goroutines(report->target->rt)->ms.len,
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
    CF_EACH (p, &sched->ps)
        queued += p->queue.gs.len;
    goc_say(doc, GOC_PLAIN, "Run queues: %s on Ps; the global one: ", goc_human_count(queued).text);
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

static void present_ms(struct goc_runtime *rt, struct goc_doc *doc, const struct goc_sched *sched)
{
    goc_begin_table(doc, ">M|>Thread|>P|State|>Goroutine|In");
    CF_EACH (m, &goc_goroutines(rt)->ms) {
        const struct goc_p *p = goc_p_of(sched, m);
        const struct goc_call *call = m->g != NULL ? goc_waiting_call(goc_stack_of(rt, m->g)) : NULL;
        cell_id(doc, true, m->id);
        cell_id(doc, m->thread != NULL, (int64_t)m->thread_id);
        cell_id(doc, p != NULL, p != NULL ? p->id : 0);
        goc_cell(doc, GOC_PLAIN, "%s", state_of(m));
        cell_id(doc, m->g != NULL, m->g != NULL ? (int64_t)m->g->id : 0);
        goc_cell(doc, GOC_PLAIN, "%s", "");
        if (call != NULL)
            goc_say_call(doc, call);
    }
    goc_end_table(doc);
}

static void present(const struct goc_report *report, const void *prepared, struct goc_doc *doc)
{
    (void)prepared;
    struct goc_runtime *rt = report->target->rt;
    if (rt == NULL)
        return;
    const struct goc_sched *sched = goc_sched(rt);
    goc_begin_section(doc, "Scheduler");
    goc_present_sched_summary(report, doc, sched);
    if (report->digest && !report->options->all) {
        goc_say(doc, GOC_DIM, "Every P, M and timer: ");
        goc_line(doc, GOC_COMMAND, "gocore sched");
    } else {
        goc_end_line(doc);
        goc_present_ps(doc, sched, report->options->all);
        goc_end_line(doc);
        present_ms(rt, doc, sched);
        goc_end_line(doc);
        goc_present_timers(report, doc);
    }
    goc_end_section(doc);
}

const struct goc_section goc_sched_section = { .prepare = prepare, .describe = describe, .present = present };
