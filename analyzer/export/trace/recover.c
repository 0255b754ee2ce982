#include "analyzer/export/trace/recover.h"

#include "analyzer/export/trace/buffers.h"
#include "analyzer/export/trace/finish.h"
#include "analyzer/export/trace/restart.h"
#include "analyzer/runtime/access/globals.h"
#include "analyzer/runtime/sched/goroutine.h"

#include <inttypes.h>

enum {
    MAX_GENERATIONS = 1 << 16
};

static uint64_t ring_length(struct goc_value ring)
{
    uint64_t count;
    enum cf_status status = goc_read_length(ring, &count);
    if (status != CF_OK && ring.status == CF_OK)
        cf_damage_note(ring.rt->query->damage, status, ring.addr, "the flight recorder's generations");
    return status == CF_OK ? CF_MIN(count, (uint64_t)MAX_GENERATIONS) : 0;
}

bool goc_trace_summarize(struct goc_runtime *rt, struct goc_trace_summary *out)
{
    if (!goc_trace_is_running(rt))
        return false;
    struct goc_value ring = goc_field(goc_flight_recorder(rt), "ring");
    *out = (struct goc_trace_summary){ ring.status == CF_OK, ring_length(ring) };
    for (uint64_t i = 0; i < out->generations; i++)
        out->bytes += goc_tracer_word(goc_field(goc_index(ring, i), "size"));
    return true;
}

/* 0 for an empty trace. */
static uint64_t last_generation(const struct goc_trace *trace)
{
    size_t count = trace->batches.all.len;
    return count > 0 ? trace->batches.all.items[count - 1].generation : 0;
}

static bool is_sound(const struct goc_batch *batch, uint64_t generation)
{
    struct cf_cursor cursor = cf_cursor_at(batch->payload, 0, false);
    struct goc_event event;
    struct cf_bytes trailer;
    while (batch->experiment == 0 && cf_cursor_left(&cursor) > 0)
        if (!goc_event_read(&cursor, &event, &trailer))
            return false;
    return batch->generation == generation;
}

/* A trace may have no gap between generations, so those before a damaged one are dropped too. */
static enum cf_status add_recorded(struct goc_value generation, struct goc_trace *trace)
{
    struct goc_batches found = { 0 };
    uint64_t number = 0;
    enum cf_status status = goc_read_uint(goc_field(generation, "gen"), &number);
    if (status == CF_OK)
        status = goc_recorded_batches(generation, &trace->arena, &found);
    CF_EACH (batch, &found.all)
        if (status == CF_OK && !is_sound(batch, number))
            status = CF_INVALID;
    if (status != CF_OK)
        return cf_damage_note(generation.rt->query->damage, status, generation.addr,
                              "a generation of the flight recorder");
    if (number != last_generation(trace) + 1)
        trace->batches.all.len = 0;
    CF_EACH (batch, &found.all)
        CF_TRY(CF_PUSH(&trace->arena, &trace->batches.all, *batch));
    return CF_OK;
}

static int compare_batches(const void *a, const void *b)
{
    const struct goc_batch *left = a;
    const struct goc_batch *right = b;
    if (left->thread != right->thread)
        return CF_ORDER(left->thread, right->thread);
    if (left->time != right->time)
        return CF_ORDER(left->time, right->time);
    return CF_ORDER(goc_batch_kind(left), goc_batch_kind(right));
}

/* By thread and time. The recorder's copy of a batch and the buffer that it came from count once. */
static enum cf_status gather(struct goc_runtime *rt, uint64_t generation, struct cf_arena *arena,
                             struct goc_batches *out)
{
    struct goc_value active = goc_field(goc_flight_recorder(rt), "active");
    if (active.status == CF_OK) {
        enum cf_status status = goc_recorded_batches(active, arena, out);
        if (status != CF_OK)
            CF_TRY(cf_damage_note(rt->query->damage, status, active.addr, "a generation of the flight recorder"));
    }
    CF_TRY(goc_buffered_batches(rt, generation, arena, out));
    CF_SORT(&out->all, compare_batches);
    size_t kept = 0;
    CF_EACH (batch, &out->all)
        if (batch->generation == generation && (kept == 0 || compare_batches(&out->all.items[kept - 1], batch) != 0))
            out->all.items[kept++] = *batch;
    out->all.len = kept;
    return CF_OK;
}

struct outcome {
    uint64_t played;
    uint64_t unplayed;
};

static struct outcome outcome_of(const struct goc_replay *replay)
{
    struct outcome outcome = { 0 };
    CF_EACH (line, &replay->timelines) {
        outcome.played += line->played;
        outcome.unplayed += line->events.len - line->played;
    }
    return outcome;
}

/* A few events at the very end can lack their cause. Many mean that a part is lost, and the rest would mislead. */
static bool is_usable(struct outcome outcome)
{
    enum {
        PLAYED_PER_UNPLAYED = 10
    };
    return outcome.played > outcome.unplayed * PLAYED_PER_UNPLAYED;
}

static enum cf_status replay_generation(struct goc_runtime *rt, struct cf_arena *arena,
                                        struct goc_unfinished *unfinished)
{
    unfinished->replay = (struct goc_replay){ arena };
    CF_TRY(gather(rt, unfinished->generation, arena, &unfinished->batches));
    CF_EACH (batch, &unfinished->batches.all)
        if (goc_event_is_timed(goc_batch_kind(batch)))
            CF_TRY(goc_replay_add(&unfinished->replay, batch));
    CF_TRY(goc_spend(rt->query, unfinished->batches.all.len));
    CF_TRY(goc_gather_strings(rt, unfinished));
    return goc_replay_run(&unfinished->replay);
}

static uint64_t p_id(struct goc_runtime *rt, cf_addr p)
{
    uint64_t id;
    enum cf_status status = goc_read_uint(goc_field(goc_struct_at(rt, "runtime.p", p), "id"), &id);
    if (status != CF_OK)
        cf_damage_note(rt->query->damage, status, p, "a P");
    return status == CF_OK ? id : GOC_NOTHING;
}

static struct goc_thread_holdings holdings_of(struct goc_runtime *rt, uint64_t thread)
{
    struct goc_thread_holdings holdings = { GOC_NOTHING, GOC_NOTHING };
    CF_EACH (m, &goc_goroutines(rt)->ms) {
        if (m->thread_id == thread && m->g != NULL)
            holdings.g = m->g->id;
        if (m->thread_id == thread && m->p != 0)
            holdings.p = p_id(rt, m->p);
    }
    return holdings;
}

/* A new start can fall between an event and its cause, so a few are tried. */
static enum cf_status keep_the_end(struct goc_runtime *rt, struct goc_replay *replay)
{
    enum {
        ATTEMPTS = 6,
        MAX_THREADS = 1 << 10
    };
    struct goc_thread_holdings holdings[MAX_THREADS];
    if (replay->timelines.len > MAX_THREADS)
        return CF_OK;
    for (size_t i = 0; i < replay->timelines.len; i++)
        holdings[i] = holdings_of(rt, replay->timelines.items[i].thread);
    for (unsigned attempt = 0; attempt < ATTEMPTS; attempt++) {
        struct goc_replay restarted;
        CF_TRY(goc_replay_restart(replay, holdings, attempt, &restarted));
        CF_TRY(goc_replay_run(&restarted));
        if (is_usable(outcome_of(&restarted))) {
            *replay = restarted;
            cf_damage_remark(
                rt->query->damage,
                "trace.Start had written out the start of the last generation, so only its end is recovered");
            break;
        }
    }
    return CF_OK;
}

static enum cf_status add_unfinished(struct goc_runtime *rt, const struct goc_unfinished *unfinished,
                                     struct goc_trace *trace)
{
    struct outcome outcome = outcome_of(&unfinished->replay);
    if (outcome.unplayed > 0 && is_usable(outcome))
        cf_damage_remark(rt->query->damage,
                         "%" PRIu64 " of the trace's last events are left out, since what led to them is missing",
                         outcome.unplayed);
    else if (outcome.unplayed > 0)
        cf_damage_remark(rt->query->damage,
                         "the last, unfinished generation of the trace is left out: %" PRIu64 " of its %" PRIu64
                         " events depend on others that are no longer in memory",
                         outcome.unplayed, outcome.played + outcome.unplayed);
    return is_usable(outcome) ? goc_finish_generation(rt, unfinished, trace) : CF_OK;
}

/*
 * The generation before the current one may be on its way to the recorder, or lie in buffers that trace.Start has
 * written out and not yet reused. It matters, because a panic starts a new generation that holds next to nothing.
 */
static enum cf_status add_latest(struct goc_runtime *rt, struct goc_trace *trace)
{
    enum {
        FEW_EVENTS = 100
    };
    struct goc_value tracer = goc_global(rt, "runtime.trace");
    struct goc_unfinished current = { .current = true };
    enum cf_status status = goc_read_uint(goc_field(tracer, "gen"), &current.generation);
    if (status != CF_OK || current.generation == 0)
        status = goc_read_uint(goc_field(tracer, "readerGen"), &current.generation);
    if (status != CF_OK || current.generation == 0) {
        cf_damage_missing(rt->query->damage,
                          "the tracer's own state cannot be read, so the last second of the trace is left out");
        return CF_OK;
    }
    struct goc_unfinished previous = { current.generation - 1 };
    uint64_t recorded = last_generation(trace);
    if (recorded != 0 && recorded != previous.generation && recorded + 1 != previous.generation)
        return CF_OK;
    CF_TRY(replay_generation(rt, &trace->arena, &current));
    if (recorded == 0 && !is_usable(outcome_of(&current.replay))) {
        CF_TRY(keep_the_end(rt, &current.replay));
        if (is_usable(outcome_of(&current.replay)))
            return add_unfinished(rt, &current, trace);
    }
    if (recorded == previous.generation)
        return add_unfinished(rt, &current, trace);

    CF_TRY(replay_generation(rt, &trace->arena, &previous));
    struct outcome before = outcome_of(&previous.replay);
    status = goc_share_strings(&previous, &current);
    CF_TRY(status == CF_INVALID ? CF_OK : status);
    bool joined = status == CF_OK && before.played > 0 && before.unplayed == 0 &&
                  goc_replay_follows(&previous.replay, &current.replay);
    bool instead = recorded != 0 || (is_usable(before) && outcome_of(&current.replay).played < FEW_EVENTS);
    if (joined || instead)
        CF_TRY(add_unfinished(rt, &previous, trace));
    return joined || !instead ? add_unfinished(rt, &current, trace) : CF_OK;
}

enum cf_status goc_trace_recover(struct goc_runtime *rt, struct cf_error *error, struct goc_trace *trace)
{
    *trace = (struct goc_trace){ .version = rt->release.trace_version };
    if (trace->version == 0)
        return cf_fail(error, CF_UNSUPPORTED, "traces can be recovered from programs built with Go 1.22 or later");
    struct goc_value ring = goc_field(goc_flight_recorder(rt), "ring");
    if (ring.status != CF_OK && !goc_trace_is_running(rt))
        return cf_fail(error, CF_NOT_FOUND,
                       "no trace was being taken; start a runtime/trace.FlightRecorder (Go 1.25 or later) "
                       "in the program to keep its last seconds");
    for (uint64_t i = 0, count = ring_length(ring); i < count; i++)
        CF_TRY(add_recorded(goc_index(ring, i), trace));
    CF_TRY(add_latest(rt, trace));
    if (trace->batches.all.len > 0)
        return CF_OK;
    return cf_fail(error, CF_NOT_FOUND,
                   "a trace was being taken, but too little of it is in memory to make a valid one; "
                   "what trace.Start has written is in the program's own file");
}
