#include "analyzer/runtime/sched/timers.h"

#include "analyzer/runtime/access/globals.h"
#include "analyzer/runtime/access/layout.h"
#include "analyzer/runtime/access/value.h"
#include "corefile/base/limits.h"

enum {
    PREFETCH_AHEAD = 8
};

enum {
    TIMER_WHEN,
    TIMER_PERIOD,
    TIMER_FUNCTION,
    TIMER_ARGUMENT,
    TIMER_NEXT_WHEN,
    TIMER_STATUS,
    TIMER_FAKE
};
static const struct goc_field_spec timer_fields[] = {
    [TIMER_WHEN] = { "when" },
    [TIMER_PERIOD] = { "period" },
    [TIMER_FUNCTION] = { "f" },
    [TIMER_ARGUMENT] = { "arg" },
    [TIMER_NEXT_WHEN] = { "nextwhen", .optional = true },
    [TIMER_STATUS] = { "status", .optional = true },
    [TIMER_FAKE] = { "isFake", .optional = true },
};
static const struct goc_layout_spec timer_spec = GOC_LAYOUT_SPEC("runtime.timer", timer_fields);

static const struct goc_field_spec sleeper_fields[] = { { "timer" } };
static const struct goc_layout_spec sleeper_spec = GOC_LAYOUT_SPEC("runtime.g", sleeper_fields);

static const struct {
    const char *prefix;
    enum goc_timer_kind kind;
} kinds[] = {
    { "runtime.goroutineReady", GOC_TIMER_SLEEP },
    { "time.sendTime", GOC_TIMER_CHANNEL },
    { "time.goFunc", GOC_TIMER_FUNCTION },
    { "runtime.netpoll", GOC_TIMER_DEADLINE },
};

/* Up to Go 1.22 a timer's status says which of its times holds. These are sets of statuses. */
struct statuses {
    uint64_t stopped;
    uint64_t modified;
};

static uint64_t status_bit(struct goc_runtime *rt, const char *name)
{
    int64_t value;
    return goc_constant(rt, name, &value) == CF_OK && value >= 0 && value < 64 ? (uint64_t)1 << value : 0;
}

static enum cf_status find_statuses(void *input, void *result)
{
    struct goc_runtime *rt = input;
    *(struct statuses *)result = (struct statuses){
        .stopped = status_bit(rt, "runtime.timerNoStatus") | status_bit(rt, "runtime.timerDeleted") |
                   status_bit(rt, "runtime.timerRemoving") | status_bit(rt, "runtime.timerRemoved"),
        .modified = status_bit(rt, "runtime.timerModifiedEarlier") | status_bit(rt, "runtime.timerModifiedLater"),
    };
    return CF_OK;
}

static int64_t firing_time(struct goc_runtime *rt, const struct goc_record *timer)
{
    static const struct goc_memo memo = { sizeof(struct statuses), find_statuses };
    const struct statuses *statuses =
        goc_record_has(timer, TIMER_STATUS) ? goc_memo_get(rt->query, &memo, rt, NULL) : NULL;
    uint64_t bit = (uint64_t)1 << (goc_record_uint(timer, TIMER_STATUS) & 63);
    if (statuses != NULL && (statuses->stopped & bit) != 0)
        return 0;
    return goc_record_int(timer, statuses != NULL && (statuses->modified & bit) != 0 ? TIMER_NEXT_WHEN : TIMER_WHEN);
}

static const char *closure_name(struct goc_runtime *rt, cf_addr closure)
{
    cf_addr code;
    const struct goc_site *site = cf_mem_word(rt->mem, closure, &code) == CF_OK ? goc_site_at(rt->program, code) : NULL;
    return site != NULL ? site->locations[site->depth - 1].function : NULL;
}

/* What a timer calls: nearly always one of a few functions of the runtime. */
struct callback {
    struct goc_runtime *rt;
    cf_addr closure;
    const char *name;
    enum goc_timer_kind kind;
};

static enum cf_status read_callback(void *input, void *result)
{
    struct callback *callback = memcpy(result, input, sizeof *callback);
    callback->name = closure_name(callback->rt, callback->closure);
    for (size_t i = 0; callback->name != NULL && i < CF_COUNT(kinds); i++)
        if (cf_has_prefix(callback->name, kinds[i].prefix))
            callback->kind = kinds[i].kind;
    return CF_OK;
}

enum cf_status goc_read_timer(struct goc_runtime *rt, cf_addr addr, struct goc_timer *out)
{
    static const struct goc_memo memo = { sizeof(struct callback), read_callback };
    struct goc_record record;
    enum cf_status status;
    CF_TRY(goc_record_load(rt, goc_layout(rt, &timer_spec), addr, &record));
    cf_addr closure = goc_record_uint(&record, TIMER_FUNCTION);
    const struct callback *callback =
        goc_memo_at(rt->query, &memo, closure, &(struct callback){ rt, closure }, &status);
    if (callback == NULL)
        return status;
    struct goc_timer timer = {
        .addr = addr,
        .function = callback->name,
        .when = CF_MAX(firing_time(rt, &record), 0),
        .period = CF_MAX(goc_record_int(&record, TIMER_PERIOD), 0),
        .kind = callback->kind,
        .p = -1,
    };
    CF_TRY(cf_mem_word(rt->mem, goc_record_addr(&record, TIMER_ARGUMENT) + rt->arch->word_size, &timer.argument));
    if (timer.when != 0 && goc_record_uint(&record, TIMER_FAKE) != 0)
        timer.when = -1;
    if (timer.kind == GOC_TIMER_FUNCTION)
        timer.function = closure_name(rt, timer.argument);
    *out = timer;
    return CF_OK;
}

enum cf_status goc_sleep_timer_offset(struct goc_runtime *rt, uint64_t *out)
{
    const struct goc_layout *layout = goc_layout(rt, &sleeper_spec);
    if (layout == NULL)
        return CF_NOT_FOUND;
    *out = layout->fields[0].offset;
    return CF_OK;
}

/* The heap's elements are pointers to timers or, from Go 1.23, structs that hold one. */
static enum cf_status read_heap(struct goc_runtime *rt, struct goc_value heap, int32_t p, struct goc_timers *timers)
{
    uint64_t count;
    CF_TRY(goc_read_length(heap, &count));
    if (count == 0 || count > CF_MAX_GOROUTINES)
        return count == 0 ? CF_OK : CF_LIMIT;
    struct goc_value first = goc_index(heap, 0);
    CF_TRY(first.status);
    struct goc_value pointer = first.type->kind == GOC_KIND_STRUCT ? goc_field(first, "timer") : first;
    CF_TRY(pointer.status);
    CF_TRY(CF_PUSH(rt->query->arena, &timers->heaps, first.addr));
    for (uint64_t i = 0; i < count; i++) {
        cf_addr addr;
        struct goc_timer timer;
        CF_TRY(goc_spend(rt->query, 1));
        if (count - i > PREFETCH_AHEAD &&
            cf_mem_word(rt->mem, pointer.addr + (i + PREFETCH_AHEAD) * first.type->size, &addr) == CF_OK)
            cf_mem_prefetch(rt->mem, addr, GOC_TIMER_BYTES);
        CF_TRY(cf_mem_word(rt->mem, pointer.addr + i * first.type->size, &addr));
        if (addr == 0 && i == count - 1)
            break; /* it is being removed */
        CF_TRY(goc_read_timer(rt, addr, &timer));
        timer.p = p;
        if (timer.when != 0)
            CF_TRY(CF_PUSH(rt->query->arena, &timers->all, timer));
    }
    return CF_OK;
}

static enum cf_status read_timers(void *input, void *result)
{
    struct goc_runtime *rt = input;
    struct goc_timers *timers = result;
    struct goc_value allp = goc_global(rt, "runtime.allp");
    uint64_t count = 0;
    timers->incomplete = goc_read_length(allp, &count) != CF_OK || count > CF_MAX_PROCESSORS;
    for (int32_t p = 0; (uint64_t)p < count && p < CF_MAX_PROCESSORS; p++) {
        struct goc_value heap = goc_field(goc_deref(goc_index(allp, (uint64_t)p)), "timers.heap|timers");
        enum cf_status status = read_heap(rt, heap, p, timers);
        if (status != CF_OK) {
            timers->incomplete = true;
            CF_TRY(cf_damage_note(rt->query->damage, status, heap.addr, "a P's timers"));
        }
    }
    CF_EACH (timer, &timers->all)
        if (timer->period != 0 && timer->kind == GOC_TIMER_CHANNEL)
            timers->last_tick = CF_MAX(timers->last_tick, timer->when - timer->period);
    return CF_OK;
}

const struct goc_timers *goc_timers(struct goc_runtime *rt)
{
    static const struct goc_memo memo = { sizeof(struct goc_timers), read_timers };
    static const struct goc_timers none = { .incomplete = true };
    const struct goc_timers *timers = goc_memo_get(rt->query, &memo, rt, NULL);
    return timers != NULL ? timers : &none;
}

static void keep_later(struct goc_value moment, int64_t *latest)
{
    int64_t value;
    if (goc_read_int(moment, &value) == CF_OK && value > *latest)
        *latest = value;
}

/* A core has no clock, so take the latest of the times that the runtime notes as it works. */
static enum cf_status find_latest_time(void *input, void *result)
{
    struct goc_runtime *rt = input;
    int64_t *latest = result;
    struct goc_value sched = goc_global(rt, "runtime.sched");
    keep_later(goc_field(sched, "lastpoll"), latest);
    keep_later(goc_field(sched, "procresizetime"), latest);
    keep_later(goc_field(goc_global(rt, "runtime.memstats"), "last_gc_nanotime"), latest);
    struct goc_value allp = goc_global(rt, "runtime.allp");
    for (uint64_t i = 0; i < CF_MAX_PROCESSORS; i++) {
        struct goc_value p = goc_deref(goc_index(allp, i));
        if (p.status != CF_OK)
            break;
        keep_later(goc_field(p, "sysmontick.schedwhen"), latest);
        keep_later(goc_field(p, "sysmontick.syscallwhen"), latest);
        keep_later(goc_field(p, "gcStopTime"), latest);
    }
    int64_t latest_wait = goc_goroutines(rt)->latest_wait;
    *latest = CF_MAX(*latest, latest_wait);
    return *latest > 0 ? CF_OK : CF_NOT_FOUND;
}

enum cf_status goc_latest_time(struct goc_runtime *rt, int64_t *out)
{
    static const struct goc_memo memo = { sizeof(int64_t), find_latest_time };
    enum cf_status status;
    const int64_t *latest = goc_memo_get(rt->query, &memo, rt, &status);
    if (latest != NULL)
        *out = *latest;
    return status;
}

static enum cf_status find_latest_with_ticks(void *input, void *result)
{
    int64_t *latest = result;
    CF_TRY(goc_latest_time(input, latest));
    int64_t last_tick = goc_timers(input)->last_tick;
    *latest = CF_MAX(*latest, last_tick);
    return CF_OK;
}

bool goc_time_until(struct goc_runtime *rt, int64_t when, int64_t *out)
{
    static const struct goc_memo memo = { sizeof(int64_t), find_latest_with_ticks };
    const int64_t *now = when > 0 ? goc_memo_get(rt->query, &memo, rt, NULL) : NULL;
    if (now != NULL)
        *out = CF_MAX(when - *now, 0);
    return now != NULL;
}
