#include "analyzer/export/trace/wire.h"

static const struct goc_event_spec specs[] = {
    [GOC_EV_BATCH] = { "EventBatch", { "gen", "m", "time", "size" } },
    [GOC_EV_STACKS] = { "Stacks" },
    [GOC_EV_STACK] = { "Stack", { "id", "nframes" } },
    [GOC_EV_STRINGS] = { "Strings" },
    [GOC_EV_STRING] = { "String", { "id" } },
    [GOC_EV_CPU_SAMPLES] = { "CPUSamples" },
    [GOC_EV_CPU_SAMPLE] = { "CPUSample", { "time", "m", "p", "g", "stack" } },
    [GOC_EV_FREQUENCY] = { "Frequency", { "freq" } },
    [GOC_EV_PROCS_CHANGE] = { "ProcsChange", { "dt", "procs_value", "stack" } },
    [GOC_EV_PROC_START] = { "ProcStart", { "dt", "p", "p_seq" } },
    [GOC_EV_PROC_STOP] = { "ProcStop", { "dt" } },
    [GOC_EV_PROC_STEAL] = { "ProcSteal", { "dt", "p", "p_seq", "m" } },
    [GOC_EV_PROC_STATUS] = { "ProcStatus", { "dt", "p", "pstatus" } },
    [GOC_EV_GO_CREATE] = { "GoCreate", { "dt", "new_g", "new_stack", "stack" } },
    [GOC_EV_GO_CREATE_SYSCALL] = { "GoCreateSyscall", { "dt", "new_g" } },
    [GOC_EV_GO_START] = { "GoStart", { "dt", "g", "g_seq" } },
    [GOC_EV_GO_DESTROY] = { "GoDestroy", { "dt" } },
    [GOC_EV_GO_DESTROY_SYSCALL] = { "GoDestroySyscall", { "dt" } },
    [GOC_EV_GO_STOP] = { "GoStop", { "dt", "reason_string", "stack" } },
    [GOC_EV_GO_BLOCK] = { "GoBlock", { "dt", "reason_string", "stack" } },
    [GOC_EV_GO_UNBLOCK] = { "GoUnblock", { "dt", "g", "g_seq", "stack" } },
    [GOC_EV_SYSCALL_BEGIN] = { "GoSyscallBegin", { "dt", "p_seq", "stack" } },
    [GOC_EV_SYSCALL_END] = { "GoSyscallEnd", { "dt" } },
    [GOC_EV_SYSCALL_END_BLOCKED] = { "GoSyscallEndBlocked", { "dt" } },
    [GOC_EV_GO_STATUS] = { "GoStatus", { "dt", "g", "m", "gstatus" } },
    [GOC_EV_STW_BEGIN] = { "STWBegin", { "dt", "kind_string", "stack" } },
    [GOC_EV_STW_END] = { "STWEnd", { "dt" } },
    [GOC_EV_GC_ACTIVE] = { "GCActive", { "dt", "gc_seq" } },
    [GOC_EV_GC_BEGIN] = { "GCBegin", { "dt", "gc_seq", "stack" } },
    [GOC_EV_GC_END] = { "GCEnd", { "dt", "gc_seq" } },
    [GOC_EV_SWEEP_ACTIVE] = { "GCSweepActive", { "dt", "p" } },
    [GOC_EV_SWEEP_BEGIN] = { "GCSweepBegin", { "dt", "stack" } },
    [GOC_EV_SWEEP_END] = { "GCSweepEnd", { "dt", "swept_value", "reclaimed_value" } },
    [GOC_EV_ASSIST_ACTIVE] = { "GCMarkAssistActive", { "dt", "g" } },
    [GOC_EV_ASSIST_BEGIN] = { "GCMarkAssistBegin", { "dt", "stack" } },
    [GOC_EV_ASSIST_END] = { "GCMarkAssistEnd", { "dt" } },
    [GOC_EV_HEAP_ALLOC] = { "HeapAlloc", { "dt", "heapalloc_value" } },
    [GOC_EV_HEAP_GOAL] = { "HeapGoal", { "dt", "heapgoal_value" } },
    [GOC_EV_GO_LABEL] = { "GoLabel", { "dt", "label_string" } },
    [GOC_EV_TASK_BEGIN] = { "UserTaskBegin", { "dt", "task", "parent_task", "name_string", "stack" } },
    [GOC_EV_TASK_END] = { "UserTaskEnd", { "dt", "task", "stack" } },
    [GOC_EV_REGION_BEGIN] = { "UserRegionBegin", { "dt", "task", "name_string", "stack" } },
    [GOC_EV_REGION_END] = { "UserRegionEnd", { "dt", "task", "name_string", "stack" } },
    [GOC_EV_LOG] = { "UserLog", { "dt", "task", "key_string", "value_string", "stack" } },
    [GOC_EV_GO_SWITCH] = { "GoSwitch", { "dt", "g", "g_seq" } },
    [GOC_EV_GO_SWITCH_DESTROY] = { "GoSwitchDestroy", { "dt", "g", "g_seq" } },
    [GOC_EV_GO_CREATE_BLOCKED] = { "GoCreateBlocked", { "dt", "new_g", "new_stack", "stack" } },
    [GOC_EV_GO_STATUS_STACK] = { "GoStatusStack", { "dt", "g", "m", "gstatus", "stack" } },
    [GOC_EV_EXPERIMENTAL_BATCH] = { "ExperimentalBatch", { "exp", "gen", "m", "time" } },
    [GOC_EV_SYNC] = { "Sync" },
    [GOC_EV_CLOCK_SNAPSHOT] = { "ClockSnapshot", { "dt", "mono", "sec", "nsec" } },
    [GOC_EV_END_OF_GENERATION] = { "EndOfGeneration" },
};

/* Those of GODEBUG=traceallocfree=1. */
static const struct goc_event_spec experimental_specs[] = {
    { "Span", { "dt", "id", "npages_value", "kindclass" } },
    { "SpanAlloc", { "dt", "id", "npages_value", "kindclass" } },
    { "SpanFree", { "dt", "id" } },
    { "HeapObject", { "dt", "id", "type" } },
    { "HeapObjectAlloc", { "dt", "id", "type" } },
    { "HeapObjectFree", { "dt", "id" } },
    { "GoroutineStack", { "dt", "id", "order" } },
    { "GoroutineStackAlloc", { "dt", "id", "order" } },
    { "GoroutineStackFree", { "dt", "id" } },
};

const struct goc_event_spec *goc_event_spec(unsigned type)
{
    if (type > 0 && type < CF_COUNT(specs))
        return &specs[type];
    type -= GOC_EV_FIRST_EXPERIMENTAL;
    return type < CF_COUNT(experimental_specs) ? &experimental_specs[type] : NULL;
}

size_t goc_event_arg_count(const struct goc_event_spec *spec)
{
    size_t count = 0;
    while (count < GOC_MAX_EVENT_ARGS && spec->args[count] != NULL)
        count++;
    return count;
}

bool goc_event_is_timed(unsigned type)
{
    return (type >= GOC_EV_PROCS_CHANGE && type <= GOC_EV_GO_STATUS_STACK) || type >= GOC_EV_FIRST_EXPERIMENTAL;
}

bool goc_trace_has_event(int version, enum goc_event_type type)
{
    int since = type == GOC_EV_END_OF_GENERATION ? 26 : type >= GOC_EV_SYNC ? 25 : type >= GOC_EV_GO_SWITCH ? 23 : 22;
    return version >= since;
}

bool goc_event_read(struct cf_cursor *cursor, struct goc_event *event, struct cf_bytes *trailer)
{
    *event = (struct goc_event){ .type = cf_cursor_uint(cursor, 1) };
    *trailer = (struct cf_bytes){ 0 };
    const struct goc_event_spec *spec = goc_event_spec(event->type);
    if (spec == NULL || event->type == GOC_EV_BATCH || event->type == GOC_EV_EXPERIMENTAL_BATCH)
        return false;
    for (size_t i = 0, count = goc_event_arg_count(spec); i < count; i++)
        event->args[i] = cf_cursor_uleb(cursor);
    if (event->type == GOC_EV_STRING)
        *trailer = cf_cursor_take(cursor, cf_cursor_uleb(cursor));
    if (event->type == GOC_EV_STACK) {
        size_t start = cursor->at;
        if (event->args[1] > GOC_MAX_TRACE_FRAMES)
            return false;
        for (uint64_t i = 0; i < event->args[1] * GOC_FRAME_FIELDS; i++)
            cf_cursor_uleb(cursor);
        *trailer = cf_bytes_slice(cursor->bytes, start, cursor->at - start);
    }
    return !cursor->failed;
}

void goc_varint_append(struct cf_text *out, uint64_t value)
{
    uint8_t bytes[10];
    size_t size = 0;
    for (; value >= 0x80; value >>= 7)
        bytes[size++] = (uint8_t)(value | 0x80);
    bytes[size++] = (uint8_t)value;
    cf_text_append(out, bytes, size);
}

void goc_event_append(struct cf_text *out, const struct goc_event *event)
{
    cf_text_append(out, &event->type, 1);
    for (size_t i = 0, count = goc_event_arg_count(goc_event_spec(event->type)); i < count; i++)
        goc_varint_append(out, event->args[i]);
}

bool goc_batch_read(struct cf_bytes bytes, struct goc_batch *out)
{
    struct cf_cursor cursor = cf_cursor_at(bytes, 0, false);
    uint64_t type = cf_cursor_uint(&cursor, 1);
    out->experiment = type == GOC_EV_EXPERIMENTAL_BATCH ? cf_cursor_uint(&cursor, 1) : 0;
    out->generation = cf_cursor_uleb(&cursor);
    out->thread = cf_cursor_uleb(&cursor);
    out->time = cf_cursor_uleb(&cursor);
    /* The length has a fixed room, which holds anything until the buffer is full. */
    cf_cursor_take(&cursor, 10);
    out->payload = cf_cursor_take(&cursor, cf_cursor_left(&cursor));
    return !cursor.failed && (type == GOC_EV_BATCH || out->experiment != 0) && out->generation != 0 &&
           out->payload.size <= GOC_MAX_BATCH_SIZE;
}

struct goc_event goc_batch_header(const struct goc_batch *batch)
{
    if (batch->experiment != 0)
        return (struct goc_event){ GOC_EV_EXPERIMENTAL_BATCH,
                                   { batch->experiment, batch->generation, batch->thread, batch->time } };
    return (struct goc_event){ GOC_EV_BATCH, { batch->generation, batch->thread, batch->time, batch->payload.size } };
}
