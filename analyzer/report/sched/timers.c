#include "analyzer/report/sched/timers.h"

#include "analyzer/runtime/sched/timers.h"

#include <inttypes.h>

enum {
    TIMERS_PER_P = 10
};

static const char *const kind_names[] = {
    [GOC_TIMER_OTHER] = "runtime",
    [GOC_TIMER_SLEEP] = "sleep",
    [GOC_TIMER_CHANNEL] = "channel",
    [GOC_TIMER_FUNCTION] = "function",
    [GOC_TIMER_DEADLINE] = "network deadline",
};

void goc_put_time_until(struct goc_runtime *rt, struct goc_sink *out, const char *key, int64_t when)
{
    int64_t left = 0;
    bool known = goc_time_until(rt, when, &left);
    goc_put_int_if(out, key, known, left);
}

static const struct goc_g *sleeper_of(struct goc_runtime *rt, const struct goc_timer *timer)
{
    return timer->kind == GOC_TIMER_SLEEP ? goc_g_at(rt, timer->argument) : NULL;
}

void goc_describe_timers(struct goc_runtime *rt, struct goc_sink *out)
{
    goc_begin_list(out, "timers");
    CF_EACH (timer, &goc_timers(rt)->all) {
        const struct goc_g *sleeper = sleeper_of(rt, timer);
        goc_begin_record(out, NULL);
        goc_put_int(out, "p", timer->p);
        goc_put_name(out, "kind", kind_names[timer->kind]);
        goc_put_time_until(rt, out, "due_in_ns", timer->when);
        goc_put_int_if(out, "period_ns", timer->period != 0, timer->period);
        goc_put_name(out, "function", timer->function);
        goc_put_count_if(out, "goroutine", sleeper != NULL, sleeper != NULL ? sleeper->id : 0);
        goc_put_addr_if(out, "channel", timer->kind == GOC_TIMER_CHANNEL, timer->argument);
        goc_end_record(out);
    }
    goc_end_list(out);
}

static void present_timer(struct goc_runtime *rt, struct goc_doc *doc, const struct goc_timer *timer)
{
    const struct goc_g *sleeper = sleeper_of(rt, timer);
    int64_t left;
    goc_cell(doc, GOC_PLAIN, "%" PRId32, timer->p);
    goc_cell(doc, GOC_PLAIN, "%s", goc_time_until(rt, timer->when, &left) ? goc_human_duration(left).text : "unknown");
    goc_cell(doc, GOC_PLAIN, "%s", timer->period != 0 ? goc_human_duration(timer->period).text : "-");
    if (sleeper != NULL)
        goc_cell(doc, GOC_PLAIN, "wakes goroutine %" PRIu64, sleeper->id);
    else if (timer->kind == GOC_TIMER_CHANNEL)
        goc_cell(doc, GOC_PLAIN, "sends on channel 0x%" PRIx64, timer->argument);
    else
        goc_cell(doc, GOC_PLAIN, "calls %s", timer->function != NULL ? timer->function : "an unknown function");
}

void goc_present_timers(const struct goc_report *report, struct goc_doc *doc)
{
    struct goc_runtime *rt = report->target->rt;
    const struct goc_timers *timers = goc_timers(rt);
    size_t most = report->options->top > 0 ? (size_t)report->options->top : TIMERS_PER_P;
    size_t shown = 0;
    size_t on_this_p = 0;
    if (timers->all.len == 0) {
        goc_line(doc, GOC_PLAIN, timers->incomplete ? "The timers cannot be read." : "No timer is set.");
        return;
    }
    goc_begin_table(doc, ">P|>Due in|>Period|Timer");
    CF_EACH (timer, &timers->all) {
        on_this_p = timer != timers->all.items && timer[-1].p == timer->p ? on_this_p + 1 : 0;
        if (on_this_p < most || report->options->all) {
            present_timer(rt, doc, timer);
            shown++;
        }
    }
    goc_end_table(doc);
    if (shown < timers->all.len)
        goc_line(doc, GOC_DIM, "and %s later ones; --all lists each", goc_human_count(timers->all.len - shown).text);
}
