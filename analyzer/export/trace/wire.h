/* The execution trace's binary form, from Go 1.22 on: batches of events, each a type byte and varints. */
#pragma once

#include "corefile/base/cursor.h"
#include "corefile/base/text.h"

enum goc_event_type {
    GOC_EV_BATCH = 1,
    GOC_EV_STACKS,
    GOC_EV_STACK,
    GOC_EV_STRINGS,
    GOC_EV_STRING,
    GOC_EV_CPU_SAMPLES,
    GOC_EV_CPU_SAMPLE,
    GOC_EV_FREQUENCY,
    GOC_EV_PROCS_CHANGE,
    GOC_EV_PROC_START,
    GOC_EV_PROC_STOP,
    GOC_EV_PROC_STEAL,
    GOC_EV_PROC_STATUS,
    GOC_EV_GO_CREATE,
    GOC_EV_GO_CREATE_SYSCALL,
    GOC_EV_GO_START,
    GOC_EV_GO_DESTROY,
    GOC_EV_GO_DESTROY_SYSCALL,
    GOC_EV_GO_STOP,
    GOC_EV_GO_BLOCK,
    GOC_EV_GO_UNBLOCK,
    GOC_EV_SYSCALL_BEGIN,
    GOC_EV_SYSCALL_END,
    GOC_EV_SYSCALL_END_BLOCKED,
    GOC_EV_GO_STATUS,
    GOC_EV_STW_BEGIN,
    GOC_EV_STW_END,
    GOC_EV_GC_ACTIVE,
    GOC_EV_GC_BEGIN,
    GOC_EV_GC_END,
    GOC_EV_SWEEP_ACTIVE,
    GOC_EV_SWEEP_BEGIN,
    GOC_EV_SWEEP_END,
    GOC_EV_ASSIST_ACTIVE,
    GOC_EV_ASSIST_BEGIN,
    GOC_EV_ASSIST_END,
    GOC_EV_HEAP_ALLOC,
    GOC_EV_HEAP_GOAL,
    GOC_EV_GO_LABEL,
    GOC_EV_TASK_BEGIN,
    GOC_EV_TASK_END,
    GOC_EV_REGION_BEGIN,
    GOC_EV_REGION_END,
    GOC_EV_LOG,
    GOC_EV_GO_SWITCH,
    GOC_EV_GO_SWITCH_DESTROY,
    GOC_EV_GO_CREATE_BLOCKED,
    GOC_EV_GO_STATUS_STACK,
    GOC_EV_EXPERIMENTAL_BATCH,
    GOC_EV_SYNC,
    GOC_EV_CLOCK_SNAPSHOT,
    GOC_EV_END_OF_GENERATION,
    GOC_EV_FIRST_EXPERIMENTAL = 128,
};

enum {
    GOC_MAX_EVENT_ARGS = 5,
    GOC_MAX_BATCH_SIZE = 1 << 16,
    GOC_MAX_TRACE_FRAMES = 128,
    GOC_MAX_TRACE_STRING = 1 << 10,
    GOC_FRAME_FIELDS = 4,
    GOC_NANOSECONDS_PER_TICK = 64,
};

#define GOC_NO_THREAD UINT64_MAX

/* The names are those of the text form. That of an id ends in "stack" or "_string", and a timed event's first is "dt".
 */
struct goc_event_spec {
    const char *name;
    const char *args[GOC_MAX_EVENT_ARGS];
};

struct goc_event {
    uint8_t type;
    uint64_t args[GOC_MAX_EVENT_ARGS];
};

struct goc_batch {
    uint8_t experiment; /* 0 for a batch of events */
    uint64_t generation;
    uint64_t thread;
    uint64_t time;
    struct cf_bytes payload;
};

/* NULL for an unknown type. */
const struct goc_event_spec *goc_event_spec(unsigned type);
size_t goc_event_arg_count(const struct goc_event_spec *spec);
bool goc_event_is_timed(unsigned type);

static inline bool goc_is_go_status(unsigned type)
{
    return type == GOC_EV_GO_STATUS || type == GOC_EV_GO_STATUS_STACK;
}

/* Whether traces of that version have such events. */
bool goc_trace_has_event(int version, enum goc_event_type type);

/* `trailer` is a string's text or a stack's frames. False at the end, and at an event that is unknown or cut short. */
bool goc_event_read(struct cf_cursor *cursor, struct goc_event *event, struct cf_bytes *trailer);
void goc_event_append(struct cf_text *out, const struct goc_event *event);
void goc_varint_append(struct cf_text *out, uint64_t value);

/* Takes all after the header as the payload, since a buffer that is still being filled has no length yet. */
bool goc_batch_read(struct cf_bytes bytes, struct goc_batch *out);

/* As an event; the payload, with its length if it is experimental, follows. */
struct goc_event goc_batch_header(const struct goc_batch *batch);

/* The type of its first event; 0 if it is empty or experimental. */
static inline unsigned goc_batch_kind(const struct goc_batch *batch)
{
    return batch->experiment == 0 && batch->payload.size > 0 ? batch->payload.data[0] : 0;
}
