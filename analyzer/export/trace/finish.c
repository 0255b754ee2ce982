#include "analyzer/export/trace/finish.h"

#include "analyzer/export/trace/buffers.h"
#include "analyzer/runtime/stack/callers.h"
#include "corefile/base/intern.h"

enum {
    /* A batch ends once less is left than the largest event, a full stack, can take. */
    BATCH_FULL = GOC_MAX_BATCH_SIZE - 32 - GOC_MAX_TRACE_FRAMES * GOC_FRAME_FIELDS * 10,
    NANOSECONDS = 1000000000,
};

/* Writes events into as many batches as they need. */
struct stream {
    uint8_t opener; /* the event that starts each batch, or 0 */
    uint64_t thread;
    uint64_t batch_time;
    uint64_t time; /* of the latest event */
    struct cf_text payload;
};

/* The strings or the stacks. */
struct table {
    struct stream stream;
    struct cf_map defined;
    CF_VEC(uint64_t) used;
    uint64_t last_id;
};

struct finisher {
    struct goc_runtime *rt;
    uint64_t generation;
    struct goc_trace *trace;
    struct cf_arena *arena;
    struct table strings;
    struct table stacks;
    struct cf_intern_table names; /* of functions and files, numbered after the runtime's own strings */
    uint64_t first_time;
    uint64_t last_time;
    bool has_clock;
    bool failed;
};

static void keep(struct finisher *f, struct goc_batch batch)
{
    f->failed |= CF_PUSH(f->arena, &f->trace->batches.all, batch) != CF_OK;
}

static struct stream open_stream(struct finisher *f, uint8_t opener, uint64_t thread, uint64_t time)
{
    return (struct stream){ opener, thread, time, time, cf_text_begin(f->arena) };
}

static void end_batch(struct finisher *f, struct stream *stream)
{
    struct cf_bytes payload = { (const uint8_t *)stream->payload.data, stream->payload.len };
    f->failed |= stream->payload.failed;
    if (payload.size > 0)
        keep(f, (struct goc_batch){ 0, f->generation, stream->thread, stream->batch_time, payload });
    *stream = open_stream(f, stream->opener, stream->thread, stream->time);
}

static void emit(struct finisher *f, struct stream *stream, struct goc_event event)
{
    if (stream->payload.len >= BATCH_FULL)
        end_batch(f, stream);
    if (stream->payload.len == 0 && stream->opener != 0)
        cf_text_append(&stream->payload, &stream->opener, 1);
    if (goc_event_is_timed(event.type)) {
        event.args[0] = CF_MAX(event.args[0], stream->time) - stream->time;
        stream->time += event.args[0];
    }
    goc_event_append(&stream->payload, &event);
}

/* False if the id is taken, or is 0, which stands for none. */
static bool define(struct finisher *f, struct table *table, uint64_t id)
{
    if (id == 0 || cf_map_get(&table->defined, id) != NULL)
        return false;
    f->failed |= cf_map_put(f->arena, &table->defined, id, table) != CF_OK;
    table->last_id = CF_MAX(table->last_id, id);
    return true;
}

static void use(struct finisher *f, struct table *table, uint64_t id)
{
    f->failed |= CF_PUSH(f->arena, &table->used, id) != CF_OK;
    table->last_id = CF_MAX(table->last_id, id);
}

static void note_ids(struct finisher *f, const struct goc_event *event)
{
    const struct goc_event_spec *spec = goc_event_spec(event->type);
    for (size_t i = 0, count = goc_event_arg_count(spec); i < count; i++) {
        if (cf_has_suffix(spec->args[i], "stack"))
            use(f, &f->stacks, event->args[i]);
        else if (cf_has_suffix(spec->args[i], "_string"))
            use(f, &f->strings, event->args[i]);
    }
}

static void add_string(struct finisher *f, uint64_t id, const void *text, size_t size)
{
    if (!define(f, &f->strings, id))
        return;
    size = CF_MIN(size, (size_t)GOC_MAX_TRACE_STRING);
    emit(f, &f->strings.stream, (struct goc_event){ GOC_EV_STRING, { id } });
    goc_varint_append(&f->strings.stream.payload, size);
    cf_text_append(&f->strings.stream.payload, text, size);
}

/* Copies the whole entries of a batch that holds no timed events. */
static void add_untimed(struct finisher *f, const struct goc_batch *batch)
{
    struct cf_cursor cursor = cf_cursor_at(batch->payload, 0, false);
    struct goc_batch whole = *batch;
    struct goc_event event;
    struct cf_bytes trailer;
    bool has_frequency = false;
    bool has_snapshot = !goc_trace_has_event(f->trace->version, GOC_EV_CLOCK_SNAPSHOT);
    for (whole.payload.size = 0; goc_event_read(&cursor, &event, &trailer); whole.payload.size = cursor.at) {
        has_frequency |= event.type == GOC_EV_FREQUENCY;
        has_snapshot |= event.type == GOC_EV_CLOCK_SNAPSHOT;
        note_ids(f, &event);
        if (event.type == GOC_EV_STACK)
            define(f, &f->stacks, event.args[0]);
        struct cf_cursor frames = cf_cursor_at(trailer, 0, false);
        for (size_t i = 0; event.type == GOC_EV_STACK && cf_cursor_left(&frames) > 0; i++) {
            uint64_t value = cf_cursor_uleb(&frames);
            if (i % GOC_FRAME_FIELDS == 1 || i % GOC_FRAME_FIELDS == 2)
                use(f, &f->strings, value);
        }
    }
    unsigned kind = goc_batch_kind(batch);
    bool is_clock = has_frequency && has_snapshot && !f->has_clock;
    f->has_clock |= is_clock;
    if (is_clock || kind == GOC_EV_STACKS || kind == GOC_EV_CPU_SAMPLES)
        keep(f, whole);
}

static void add_timeline(struct finisher *f, const struct goc_timeline *line)
{
    struct stream stream = open_stream(f, 0, line->thread, line->start);
    for (size_t i = 0; i < line->played; i++) {
        note_ids(f, &line->events.items[i]);
        emit(f, &stream, line->events.items[i]);
    }
    f->last_time = CF_MAX(f->last_time, stream.time);
    end_batch(f, &stream);
}

/* A string that was logged is in no table, so it is gone once its batch was handed to the program's writer. */
static void add_strings(struct finisher *f, const struct goc_unfinished *unfinished)
{
    static const char lost[] = "(not in the core)";
    CF_EACH (string, &unfinished->strings)
        add_string(f, (*string)->id, (*string)->text.data, (*string)->text.size);
    size_t known = f->strings.defined.len;
    CF_EACH (id, &f->strings.used)
        add_string(f, *id, lost, strlen(lost));
    if (f->strings.defined.len > known)
        cf_damage_remark(f->rt->query->damage, "%zu strings of the trace had left memory, and read \"%s\"",
                         f->strings.defined.len - known, lost);
}

static uint64_t name_id(struct finisher *f, const char *name)
{
    bool added;
    uint64_t last_own_id = f->strings.last_id - f->names.by_hash.len;
    const struct cf_interned *entry = name != NULL ? cf_intern(f->arena, &f->names, name, strlen(name), &added) : NULL;
    if (entry == NULL)
        return 0;
    if (added)
        add_string(f, last_own_id + 1 + entry->index, name, entry->size);
    return last_own_id + 1 + entry->index;
}

static void add_stack(struct finisher *f, uint64_t id, const struct goc_location *const *calls, size_t count)
{
    if (!define(f, &f->stacks, id))
        return;
    count = CF_MIN(count, (size_t)GOC_MAX_TRACE_FRAMES);
    emit(f, &f->stacks.stream, (struct goc_event){ GOC_EV_STACK, { id, count } });
    for (size_t i = 0; i < count; i++) {
        goc_varint_append(&f->stacks.stream.payload, calls[i]->pc);
        goc_varint_append(&f->stacks.stream.payload, name_id(f, calls[i]->function));
        goc_varint_append(&f->stacks.stream.payload, name_id(f, calls[i]->file));
        goc_varint_append(&f->stacks.stream.payload, (uint32_t)calls[i]->line);
    }
}

/* The first word of a stack is the number of calls to skip, or all ones if the rest came from runtime.Callers. */
static enum cf_status add_stacks(struct finisher *f)
{
    size_t word = f->rt->arch->word_size;
    struct goc_table_items items = { 0 };
    CF_TRY(goc_trace_table(f->rt, "stackTab", f->generation, f->arena, &items));
    CF_EACH (item, &items.all) {
        struct goc_recorded_pcs stack;
        struct goc_callers callers;
        if (goc_recorded_pcs_read(f->rt->mem, item->data.data, item->data.len / word, &stack) != CF_OK ||
            stack.len == 0)
            continue;
        if (cf_sign_extend(stack.pcs[0], word) == -1)
            goc_callers_of_calls(f->rt, stack.pcs + 1, stack.len - 1, &callers);
        else
            goc_callers_of_frames(f->rt, stack.pcs + 1, stack.len - 1, stack.pcs[0], &callers);
        add_stack(f, item->id, callers.calls, callers.len);
    }
    size_t known = f->stacks.defined.len;
    CF_EACH (id, &f->stacks.used)
        add_stack(f, *id, NULL, 0);
    if (f->stacks.defined.len > known)
        cf_damage_remark(f->rt->query->damage, "%zu stacks of the trace had left memory, and are empty",
                         f->stacks.defined.len - known);
    return CF_OK;
}

/* With no earlier generation to name them, goroutines that waited throughout would be missing. */
static void add_waiting_goroutines(struct finisher *f, const struct goc_replay *replay)
{
    struct stream stream = open_stream(f, 0, GOC_NO_THREAD, f->last_time);
    CF_EACH (g, &goc_goroutines(f->rt)->gs) {
        if (g->status != GOC_STATUS_WAITING || cf_map_get(&replay->gs, g->id) != NULL)
            continue;
        struct goc_event status = { GOC_EV_GO_STATUS, { stream.time + 1, g->id, GOC_NO_THREAD, GOC_G_WAITING } };
        if (goc_trace_has_event(f->trace->version, GOC_EV_GO_STATUS_STACK)) {
            struct goc_callers callers;
            goc_callers_of_goroutine(f->rt, g, GOC_MAX_TRACE_FRAMES, &callers);
            size_t outermost = g->id == 1 ? 2 : 1; /* goexit and runtime.main */
            status.type = GOC_EV_GO_STATUS_STACK;
            status.args[4] = f->stacks.last_id + 1;
            add_stack(f, status.args[4], callers.calls, callers.len - CF_MIN(callers.len, outermost));
        }
        emit(f, &stream, status);
    }
    end_batch(f, &stream);
}

/* The wall clock is known only to the second, from the time at which the core was written. */
static void add_clock(struct finisher *f)
{
    bool has_sync = goc_trace_has_event(f->trace->version, GOC_EV_SYNC);
    struct stream stream = open_stream(f, has_sync ? GOC_EV_SYNC : 0, GOC_NO_THREAD, f->first_time);
    emit(f, &stream, (struct goc_event){ GOC_EV_FREQUENCY, { NANOSECONDS / GOC_NANOSECONDS_PER_TICK } });
    uint64_t end = (uint64_t)f->rt->process->time * NANOSECONDS;
    uint64_t wall = end - CF_MIN(end, (f->last_time - f->first_time) * GOC_NANOSECONDS_PER_TICK);
    if (has_sync)
        emit(f, &stream,
             (struct goc_event){
                 GOC_EV_CLOCK_SNAPSHOT,
                 { 0, f->first_time * GOC_NANOSECONDS_PER_TICK, wall / NANOSECONDS, wall % NANOSECONDS } });
    end_batch(f, &stream);
}

enum cf_status goc_finish_generation(struct goc_runtime *rt, const struct goc_unfinished *unfinished,
                                     struct goc_trace *trace)
{
    const struct goc_replay *replay = &unfinished->replay;
    struct finisher f = { rt, unfinished->generation, trace, &trace->arena, .first_time = UINT64_MAX };
    bool is_first = trace->batches.all.len == 0;
    CF_EACH (line, &replay->timelines)
        f.first_time = CF_MIN(f.first_time, line->start);
    f.strings.stream = open_stream(&f, GOC_EV_STRINGS, GOC_NO_THREAD, f.first_time);
    f.stacks.stream = open_stream(&f, GOC_EV_STACKS, GOC_NO_THREAD, f.first_time);

    CF_EACH (batch, &unfinished->batches.all) {
        if (batch->experiment != 0)
            keep(&f, *batch);
        else if (!goc_event_is_timed(goc_batch_kind(batch)))
            add_untimed(&f, batch);
    }
    CF_EACH (line, &replay->timelines)
        add_timeline(&f, line);
    add_strings(&f, unfinished);
    CF_TRY(add_stacks(&f));
    if (is_first && unfinished->current)
        add_waiting_goroutines(&f, replay);
    if (!f.has_clock)
        add_clock(&f);
    end_batch(&f, &f.stacks.stream);
    end_batch(&f, &f.strings.stream);
    return f.failed ? CF_NO_MEMORY : CF_OK;
}
