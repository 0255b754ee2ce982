#include "analyzer/export/trace/replay.h"

enum range {
    WORLD_STOP = 1,
    SWEEP = 2,
    ASSIST = 4
};

enum cf_status goc_replay_add(struct goc_replay *replay, const struct goc_batch *batch)
{
    size_t count = replay->timelines.len;
    if (count == 0 || replay->timelines.items[count - 1].thread != batch->thread)
        CF_TRY(CF_PUSH(replay->arena, &replay->timelines, (struct goc_timeline){ batch->thread, batch->time }));
    struct goc_timeline *line = &replay->timelines.items[replay->timelines.len - 1];
    struct cf_cursor cursor = cf_cursor_at(batch->payload, 0, false);
    struct goc_event event;
    struct cf_bytes trailer;
    for (uint64_t time = batch->time; goc_event_read(&cursor, &event, &trailer) && goc_event_is_timed(event.type);) {
        event.args[0] = time += event.args[0];
        CF_TRY(CF_PUSH(replay->arena, &line->events, event));
    }
    return CF_OK;
}

static struct goc_traced *declare(struct goc_replay *replay, struct cf_map *all, uint64_t id, uint64_t status)
{
    struct goc_traced *traced = cf_map_get(all, id);
    if (traced == NULL)
        traced = CF_NEW(replay->arena, struct goc_traced, 1);
    if (traced == NULL || cf_map_put(replay->arena, all, id, traced) != CF_OK) {
        replay->failed = true;
        return NULL;
    }
    traced->id = id;
    traced->status = status;
    traced->sequence = 0;
    return traced;
}

static bool is(const struct goc_traced *traced, enum goc_traced_status status)
{
    return traced != NULL && traced->status == status;
}

/* Changes that any thread can make carry a sequence number, which orders them. */
static bool change(struct goc_traced *traced, enum goc_traced_status from, uint64_t sequence, enum goc_traced_status to)
{
    if (!is(traced, from) || sequence != traced->sequence + 1)
        return false;
    traced->sequence = sequence;
    traced->status = to;
    return true;
}

static void take_p(struct goc_timeline *line, struct goc_traced *p)
{
    line->p = p;
    p->timeline = line;
}

static bool release_p(struct goc_traced *p, enum goc_traced_status status)
{
    if (p->timeline != NULL && p->timeline->p == p)
        p->timeline->p = NULL;
    p->timeline = NULL;
    p->status = status;
    return true;
}

static bool release_g(struct goc_timeline *line, enum goc_traced_status status)
{
    line->g->status = status;
    line->g = NULL;
    return true;
}

static bool in_goroutine(const struct goc_timeline *line)
{
    return line->g != NULL && line->p != NULL;
}

static bool is_running(const struct goc_timeline *line)
{
    return line->p != NULL && is(line->g, GOC_G_RUNNING);
}

static bool play_proc(struct goc_replay *replay, struct goc_timeline *line, const struct goc_event *event)
{
    struct goc_traced *p = cf_map_get(&replay->ps, event->args[1]);
    switch (event->type) {
    case GOC_EV_PROC_STATUS:
        if (event->args[2] < GOC_P_RUNNING || event->args[2] > GOC_P_ABANDONED ||
            (p != NULL && !is(p, event->args[2])) ||
            (p = declare(replay, &replay->ps, event->args[1], event->args[2])) == NULL)
            return false;
        if (is(p, GOC_P_RUNNING) || is(p, GOC_P_SYSCALL))
            take_p(line, p);
        return true;
    case GOC_EV_PROC_START:
        if (line->p != NULL || !change(p, GOC_P_IDLE, event->args[2], GOC_P_RUNNING))
            return false;
        take_p(line, p);
        return true;
    case GOC_EV_PROC_STOP:
        return line->p != NULL && release_p(line->p, GOC_P_IDLE);
    default:
        if (is(p, GOC_P_SYSCALL) && p->timeline->thread != event->args[3])
            return false;
        return (change(p, GOC_P_SYSCALL, event->args[2], GOC_P_IDLE) ||
                change(p, GOC_P_ABANDONED, event->args[2], GOC_P_IDLE)) &&
               release_p(p, GOC_P_IDLE);
    }
}

static bool play_g_status(struct goc_replay *replay, struct goc_timeline *line, const struct goc_event *event)
{
    uint64_t status = event->args[3];
    struct goc_traced *g = cf_map_get(&replay->gs, event->args[1]);
    if (status < GOC_G_RUNNABLE || status > GOC_G_WAITING || (g != NULL && g->status != status))
        return false;
    g = declare(replay, &replay->gs, event->args[1], status);
    if (status == GOC_G_RUNNING || (status == GOC_G_SYSCALL && event->args[2] == line->thread))
        line->g = g;
    return g != NULL;
}

static bool play_goroutine(struct goc_replay *replay, struct goc_timeline *line, const struct goc_event *event)
{
    struct goc_traced *other = cf_map_get(&replay->gs, event->args[1]);
    bool unborn = other == NULL || is(other, GOC_G_GONE);
    switch (event->type) {
    case GOC_EV_GO_CREATE:
    case GOC_EV_GO_CREATE_BLOCKED:
        return unborn && line->p != NULL &&
               declare(replay, &replay->gs, event->args[1],
                       event->type == GOC_EV_GO_CREATE ? GOC_G_RUNNABLE : GOC_G_WAITING) != NULL;
    case GOC_EV_GO_CREATE_SYSCALL:
        return unborn && line->g == NULL &&
               (line->g = declare(replay, &replay->gs, event->args[1], GOC_G_SYSCALL)) != NULL;
    case GOC_EV_GO_START:
        if (line->g != NULL || line->p == NULL || !change(other, GOC_G_RUNNABLE, event->args[2], GOC_G_RUNNING))
            return false;
        line->g = other;
        return true;
    case GOC_EV_GO_UNBLOCK:
        return change(other, GOC_G_WAITING, event->args[2], GOC_G_RUNNABLE);
    case GOC_EV_GO_SWITCH:
    case GOC_EV_GO_SWITCH_DESTROY:
        if (!is_running(line) || !change(other, GOC_G_WAITING, event->args[2], GOC_G_RUNNING))
            return false;
        release_g(line, event->type == GOC_EV_GO_SWITCH ? GOC_G_WAITING : GOC_G_GONE);
        line->g = other;
        return true;
    case GOC_EV_GO_STOP:
        return is_running(line) && release_g(line, GOC_G_RUNNABLE);
    case GOC_EV_GO_BLOCK:
        return is_running(line) && release_g(line, GOC_G_WAITING);
    default:
        return is_running(line) && release_g(line, GOC_G_GONE);
    }
}

static bool play_syscall(struct goc_timeline *line, const struct goc_event *event)
{
    if (event->type == GOC_EV_SYSCALL_BEGIN) {
        if (!is_running(line) || !change(line->p, GOC_P_RUNNING, event->args[1], GOC_P_SYSCALL))
            return false;
        line->g->status = GOC_G_SYSCALL;
        return true;
    }
    if (!is(line->g, GOC_G_SYSCALL))
        return false;
    if (event->type == GOC_EV_GO_DESTROY_SYSCALL)
        return (line->p == NULL || release_p(line->p, GOC_P_ABANDONED)) && release_g(line, GOC_G_GONE);
    /* A system call that blocked has lost its P, so the ProcSteal event must come first. */
    if (event->type == GOC_EV_SYSCALL_END_BLOCKED)
        return !is(line->p, GOC_P_SYSCALL) && release_g(line, GOC_G_RUNNABLE);
    if (!is(line->p, GOC_P_SYSCALL))
        return false;
    line->p->status = GOC_P_RUNNING;
    line->g->status = GOC_G_RUNNING;
    return true;
}

static bool set_range(struct goc_traced *traced, enum range range, bool inside)
{
    if (traced == NULL || ((traced->ranges & range) != 0) == inside)
        return false;
    traced->ranges ^= range;
    return true;
}

static bool inherit_range(struct goc_traced *traced, enum range range)
{
    if (!set_range(traced, range, true))
        return false;
    traced->inherited_ranges |= range;
    return true;
}

static bool play_collector(struct goc_replay *replay, struct goc_timeline *line, const struct goc_event *event)
{
    switch (event->type) {
    case GOC_EV_STW_BEGIN:
    case GOC_EV_STW_END:
        return in_goroutine(line) && set_range(line->g, WORLD_STOP, event->type == GOC_EV_STW_BEGIN);
    case GOC_EV_ASSIST_BEGIN:
    case GOC_EV_ASSIST_END:
        return in_goroutine(line) && set_range(line->g, ASSIST, event->type == GOC_EV_ASSIST_BEGIN);
    case GOC_EV_ASSIST_ACTIVE:
        return inherit_range(cf_map_get(&replay->gs, event->args[1]), ASSIST);
    case GOC_EV_SWEEP_BEGIN:
    case GOC_EV_SWEEP_END:
        return set_range(line->p, SWEEP, event->type == GOC_EV_SWEEP_BEGIN);
    case GOC_EV_SWEEP_ACTIVE:
        return inherit_range(cf_map_get(&replay->ps, event->args[1]), SWEEP);
    default:
        if (!in_goroutine(line) && event->type != GOC_EV_GC_ACTIVE)
            return false;
        if (replay->gc_sequence != 0 ? event->args[1] != replay->gc_sequence + 1 : event->type == GOC_EV_GC_END)
            return false;
        if (replay->gc_sequence == 0) {
            replay->first_gc_sequence = event->args[1];
            replay->starts_in_gc = event->type == GOC_EV_GC_ACTIVE;
        }
        replay->gc_sequence = event->args[1];
        return true;
    }
}

/* A region may end that began before the generation did. */
static bool play_region(struct goc_replay *replay, struct goc_traced *g, const struct goc_event *event)
{
    struct goc_user_region region = { event->args[1], event->args[2] };
    if (event->type == GOC_EV_REGION_BEGIN) {
        replay->failed |= CF_PUSH(replay->arena, &g->regions, region) != CF_OK;
    } else if (g->regions.len == 0) {
        replay->failed |= CF_PUSH(replay->arena, &g->inherited, region) != CF_OK;
    } else {
        const struct goc_user_region *innermost = &g->regions.items[g->regions.len - 1];
        if (innermost->task != region.task || innermost->name != region.name)
            return false;
        g->regions.len--;
    }
    return true;
}

/* Changes nothing if the event cannot happen yet. */
static bool play(struct goc_replay *replay, struct goc_timeline *line, const struct goc_event *event)
{
    unsigned type = event->type;
    if (type >= GOC_EV_PROC_START && type <= GOC_EV_PROC_STATUS)
        return play_proc(replay, line, event);
    if (goc_is_go_status(type))
        return play_g_status(replay, line, event);
    if (type == GOC_EV_GO_DESTROY_SYSCALL || (type >= GOC_EV_SYSCALL_BEGIN && type <= GOC_EV_SYSCALL_END_BLOCKED))
        return play_syscall(line, event);
    if ((type >= GOC_EV_GO_CREATE && type <= GOC_EV_GO_UNBLOCK) ||
        (type >= GOC_EV_GO_SWITCH && type <= GOC_EV_GO_CREATE_BLOCKED))
        return play_goroutine(replay, line, event);
    if (type >= GOC_EV_STW_BEGIN && type <= GOC_EV_ASSIST_END)
        return play_collector(replay, line, event);
    if (type == GOC_EV_REGION_BEGIN || type == GOC_EV_REGION_END)
        return in_goroutine(line) && play_region(replay, line->g, event);
    if (type == GOC_EV_HEAP_ALLOC || type == GOC_EV_HEAP_GOAL)
        return line->p != NULL;
    return type >= GOC_EV_FIRST_EXPERIMENTAL || in_goroutine(line);
}

static uint64_t next_time(const struct goc_timeline *line)
{
    return line->played < line->events.len ? line->events.items[line->played].args[0] : UINT64_MAX;
}

static int compare_next_times(const void *a, const void *b)
{
    return CF_ORDER(next_time(*(struct goc_timeline *const *)a), next_time(*(struct goc_timeline *const *)b));
}

enum cf_status goc_replay_run(struct goc_replay *replay)
{
    enum {
        WORK_PER_EVENT = 1024 /* bounds the time that many stuck threads can cost */
    };
    size_t count = replay->timelines.len;
    struct goc_timeline **queue = CF_NEW(replay->arena, struct goc_timeline *, count + 1);
    if (queue == NULL)
        return CF_NO_MEMORY;
    int64_t work = 0;
    for (size_t i = 0; i < count; i++) {
        queue[i] = &replay->timelines.items[i];
        work += (int64_t)queue[i]->events.len * WORK_PER_EVENT;
    }
    qsort(queue, count, sizeof *queue, compare_next_times);

    /* The earliest event that can happen is next. */
    for (size_t i = 0; i < count && next_time(queue[i]) != UINT64_MAX && work-- > 0;) {
        struct goc_timeline *line = queue[i];
        if (!play(replay, line, &line->events.items[line->played])) {
            i++;
            continue;
        }
        line->played++;
        for (; i + 1 < count && next_time(queue[i + 1]) < next_time(line); i++, work--)
            queue[i] = queue[i + 1];
        queue[i] = line;
        i = 0;
    }
    return replay->failed ? CF_NO_MEMORY : CF_OK;
}

/* Either may be NULL. */
static bool has_ranges_of(const struct goc_traced *before, const struct goc_traced *after)
{
    return (before != NULL ? before->ranges : 0) == (after != NULL ? after->inherited_ranges : 0);
}

static bool restates(const struct goc_replay *previous, const struct goc_replay *next, const struct goc_event *event,
                     uint64_t thread)
{
    uint64_t id = event->args[1];
    if (goc_is_go_status(event->type)) {
        const struct goc_traced *g = cf_map_get(&previous->gs, id);
        return is(g, event->args[3]) && has_ranges_of(g, cf_map_get(&next->gs, id));
    }
    if (event->type != GOC_EV_PROC_STATUS)
        return true;
    const struct goc_traced *p = cf_map_get(&previous->ps, id);
    if (!has_ranges_of(p, cf_map_get(&next->ps, id)))
        return false;
    if (p == NULL)
        return true;
    if (event->args[2] == GOC_P_ABANDONED)
        return is(p, GOC_P_SYSCALL) || is(p, GOC_P_ABANDONED);
    return is(p, event->args[2]) && (p->timeline == NULL || p->timeline->thread == thread);
}

bool goc_replay_follows(const struct goc_replay *previous, const struct goc_replay *next)
{
    bool continues_gc = next->starts_in_gc || (previous->gc_sequence != 0 && next->gc_sequence != 0);
    if (continues_gc && next->first_gc_sequence != previous->gc_sequence + 1)
        return false;
    const struct goc_timeline *before = previous->timelines.items;
    if (before == NULL)
        return false;
    const struct goc_timeline *end = before + previous->timelines.len;
    CF_EACH (line, &next->timelines) {
        while (before < end && before->thread < line->thread)
            before++;
        /* A thread that goes on says again what it holds. */
        if (before < end && before->thread == line->thread && line->played > 0 &&
            ((before->g != NULL && cf_map_get(&next->gs, before->g->id) == NULL) ||
             (before->p != NULL && cf_map_get(&next->ps, before->p->id) == NULL)))
            return false;
        for (size_t i = 0; i < line->played; i++)
            if (!restates(previous, next, &line->events.items[i], line->thread))
                return false;
    }
    return true;
}
