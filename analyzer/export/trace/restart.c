#include "analyzer/export/trace/restart.h"

enum {
    TICKS_PER_ATTEMPT = 200
};

/* A thread's goroutine and P, as its own events tell them. */
struct context {
    struct goc_thread_holdings holds;
    bool knows_g;
    bool knows_p;
    bool in_syscall;
};

static void set_g(struct context *context, uint64_t g, bool in_syscall)
{
    *context = (struct context){ { g, context->holds.p }, true, context->knows_p, in_syscall };
}

static void set_p(struct context *context, uint64_t p)
{
    context->holds.p = p;
    context->knows_p = true;
}

static void track(struct context *context, uint64_t thread, const struct goc_event *event)
{
    switch (event->type) {
    case GOC_EV_GO_STATUS:
        if (event->args[2] == thread && (event->args[3] == GOC_G_RUNNING || event->args[3] == GOC_G_SYSCALL))
            set_g(context, event->args[1], event->args[3] == GOC_G_SYSCALL);
        break;
    case GOC_EV_GO_START:
    case GOC_EV_GO_SWITCH:
    case GOC_EV_GO_SWITCH_DESTROY:
    case GOC_EV_GO_CREATE_SYSCALL:
        set_g(context, event->args[1], event->type == GOC_EV_GO_CREATE_SYSCALL);
        break;
    case GOC_EV_GO_DESTROY_SYSCALL:
        set_p(context, GOC_NOTHING);
        set_g(context, GOC_NOTHING, false);
        break;
    case GOC_EV_GO_STOP:
    case GOC_EV_GO_BLOCK:
    case GOC_EV_GO_DESTROY:
    case GOC_EV_SYSCALL_END_BLOCKED:
        set_g(context, GOC_NOTHING, false);
        break;
    case GOC_EV_SYSCALL_BEGIN:
    case GOC_EV_SYSCALL_END:
        context->in_syscall = event->type == GOC_EV_SYSCALL_BEGIN;
        break;
    case GOC_EV_PROC_STATUS:
        if (event->args[2] == GOC_P_RUNNING || event->args[2] == GOC_P_SYSCALL)
            set_p(context, event->args[1]);
        break;
    case GOC_EV_PROC_START:
    case GOC_EV_PROC_STOP:
        set_p(context, event->type == GOC_EV_PROC_START ? event->args[1] : GOC_NOTHING);
        break;
    default:
        break;
    }
}

static bool needs_p(unsigned type)
{
    return type != GOC_EV_PROC_STATUS && type != GOC_EV_PROC_START && type != GOC_EV_PROC_STEAL &&
           !goc_is_go_status(type) && type != GOC_EV_GO_UNBLOCK && type != GOC_EV_GO_CREATE_SYSCALL &&
           type != GOC_EV_GO_DESTROY_SYSCALL && type != GOC_EV_SYSCALL_END_BLOCKED && type != GOC_EV_SWEEP_ACTIVE &&
           type != GOC_EV_ASSIST_ACTIVE;
}

/* Sets what is known at the thread's first event, and gives the time from which all is: 0 if it has lost nothing. */
static uint64_t known_from(const struct goc_timeline *line, struct goc_thread_holdings last, struct context *first)
{
    struct context context = { 0 };
    uint64_t time = 0;
    bool lost = false;
    CF_EACH (event, &line->events) {
        struct context before = context;
        track(&context, line->thread, event);
        bool learns_g = context.knows_g && !before.knows_g;
        lost |= (needs_p(event->type) && !before.knows_p) || (learns_g && context.holds.g == GOC_NOTHING);
        if (time == 0 || learns_g || context.knows_p != before.knows_p)
            time = event->args[0];
    }
    *first = lost ? (struct context){ last, !context.knows_g, !context.knows_p }
                  : (struct context){ { GOC_NOTHING, GOC_NOTHING }, true, true };
    return lost ? time : 0;
}

struct cursor {
    const struct goc_timeline *from;
    struct goc_timeline *to;
    size_t next;
    struct context context;
};

struct rewriter {
    struct cf_arena *arena;
    struct cf_map gs; /* struct goc_traced, whose `sequence` is what later numbers are counted from */
    struct cf_map ps;
    bool saw_collection;
    bool failed;
};

static void put(struct rewriter *r, struct cursor *cursor, struct goc_event event)
{
    r->failed |= CF_PUSH(r->arena, &cursor->to->events, event) != CF_OK;
}

/* Gives `status` the first time. Its `sequence` is all ones until an event has a number. */
static struct goc_traced *meet(struct rewriter *r, struct cursor *cursor, bool is_p, uint64_t id, uint64_t status,
                               uint64_t time)
{
    struct cf_map *all = is_p ? &r->ps : &r->gs;
    struct goc_traced *traced = cf_map_get(all, id);
    if (traced != NULL)
        return traced;
    traced = cf_arena_copy(r->arena, &(struct goc_traced){ id, .sequence = UINT64_MAX }, sizeof *traced);
    r->failed |= traced == NULL || cf_map_put(r->arena, all, id, traced) != CF_OK;
    uint64_t thread = status == GOC_G_RUNNING || status == GOC_G_SYSCALL ? cursor->from->thread : GOC_NO_THREAD;
    if (status != 0)
        put(r, cursor,
            is_p ? (struct goc_event){ GOC_EV_PROC_STATUS, { time, id, status } }
                 : (struct goc_event){ GOC_EV_GO_STATUS, { time, id, thread, status } });
    return traced;
}

static void renumber(struct goc_traced *traced, uint64_t *sequence)
{
    if (traced == NULL)
        return;
    if (traced->sequence == UINT64_MAX)
        traced->sequence = *sequence - 1;
    *sequence -= traced->sequence;
}

/* False for the end of a range that began before the new start. */
static bool pair_up(struct goc_traced *owner, unsigned begin_type, bool begins)
{
    unsigned bit = 1U << (begin_type - GOC_EV_STW_BEGIN);
    bool was_inside = owner != NULL && (owner->ranges & bit) != 0;
    if (owner != NULL)
        owner->ranges = begins ? owner->ranges | bit : owner->ranges & ~bit;
    return begins || was_inside;
}

static bool adapt(struct rewriter *r, struct cursor *cursor, struct goc_event *event)
{
    uint64_t *args = event->args;
    struct goc_traced *g = cf_map_get(&r->gs, cursor->context.holds.g);
    struct goc_traced *p = cf_map_get(&r->ps, cursor->context.holds.p);
    switch (event->type) {
    case GOC_EV_PROC_STATUS:
    case GOC_EV_GO_STATUS:
    case GOC_EV_GO_STATUS_STACK:
    case GOC_EV_GO_CREATE:
    case GOC_EV_GO_CREATE_BLOCKED:
    case GOC_EV_GO_CREATE_SYSCALL:
        meet(r, cursor, event->type == GOC_EV_PROC_STATUS, args[1], 0, 0);
        return true;
    case GOC_EV_PROC_START:
    case GOC_EV_PROC_STEAL:
        renumber(
            meet(r, cursor, true, args[1], event->type == GOC_EV_PROC_START ? GOC_P_IDLE : GOC_P_ABANDONED, args[0]),
            &args[2]);
        return true;
    case GOC_EV_SYSCALL_BEGIN:
        renumber(p, &args[1]);
        return true;
    case GOC_EV_GO_START:
    case GOC_EV_GO_UNBLOCK:
    case GOC_EV_GO_SWITCH:
    case GOC_EV_GO_SWITCH_DESTROY:
        renumber(
            meet(r, cursor, false, args[1], event->type == GOC_EV_GO_START ? GOC_G_RUNNABLE : GOC_G_WAITING, args[0]),
            &args[2]);
        return true;
    case GOC_EV_STW_BEGIN:
    case GOC_EV_STW_END:
        return pair_up(g, GOC_EV_STW_BEGIN, event->type == GOC_EV_STW_BEGIN);
    case GOC_EV_ASSIST_BEGIN:
    case GOC_EV_ASSIST_END:
        return pair_up(g, GOC_EV_ASSIST_BEGIN, event->type == GOC_EV_ASSIST_BEGIN);
    case GOC_EV_SWEEP_BEGIN:
    case GOC_EV_SWEEP_END:
        return pair_up(p, GOC_EV_SWEEP_BEGIN, event->type == GOC_EV_SWEEP_BEGIN);
    case GOC_EV_ASSIST_ACTIVE:
    case GOC_EV_SWEEP_ACTIVE:
    case GOC_EV_GC_ACTIVE:
        return false;
    default:
        r->saw_collection |= event->type == GOC_EV_GC_BEGIN;
        return event->type != GOC_EV_GC_END || r->saw_collection;
    }
}

static const struct goc_event *peek(const struct cursor *cursor)
{
    return cursor->next < cursor->from->events.len ? &cursor->from->events.items[cursor->next] : NULL;
}

/* A thread in a system call still has its P only if the call is seen to return without blocking. */
static void start_at(struct rewriter *r, struct cursor *cursor, uint64_t time)
{
    struct context *context = &cursor->context;
    for (; peek(cursor) != NULL && peek(cursor)->args[0] <= time; cursor->next++)
        track(context, cursor->from->thread, peek(cursor));
    bool returns = peek(cursor) != NULL && peek(cursor)->type == GOC_EV_SYSCALL_END;
    bool takes_p = peek(cursor) != NULL && peek(cursor)->type == GOC_EV_PROC_START;
    context->in_syscall |= returns;
    if (takes_p || (context->in_syscall && !returns))
        context->holds.p = GOC_NOTHING;
    if (context->holds.p != GOC_NOTHING)
        meet(r, cursor, true, context->holds.p, returns ? GOC_P_SYSCALL : GOC_P_RUNNING, time);
    if (context->holds.g != GOC_NOTHING)
        meet(r, cursor, false, context->holds.g, context->in_syscall ? GOC_G_SYSCALL : GOC_G_RUNNING, time);
}

static struct cursor *earliest(struct cursor *cursors, size_t count)
{
    struct cursor *best = NULL;
    for (struct cursor *cursor = cursors; cursor < cursors + count; cursor++)
        if (peek(cursor) != NULL && (best == NULL || peek(cursor)->args[0] < peek(best)->args[0]))
            best = cursor;
    return best;
}

enum cf_status goc_replay_restart(const struct goc_replay *whole, const struct goc_thread_holdings *holdings,
                                  unsigned attempt, struct goc_replay *out)
{
    size_t count = whole->timelines.len;
    struct cursor *cursors = CF_NEW(whole->arena, struct cursor, count + 1);
    struct goc_timeline *lines = CF_NEW(whole->arena, struct goc_timeline, count + 1);
    if (cursors == NULL || lines == NULL)
        return CF_NO_MEMORY;
    uint64_t start = 0;
    for (size_t i = 0; i < count; i++) {
        cursors[i] = (struct cursor){ &whole->timelines.items[i], &lines[i] };
        uint64_t known = known_from(cursors[i].from, holdings[i], &cursors[i].context);
        start = CF_MAX(start, known);
    }
    start += (uint64_t)attempt * attempt * TICKS_PER_ATTEMPT;

    struct rewriter r = { whole->arena };
    for (size_t i = 0; i < count; i++) {
        lines[i] = (struct goc_timeline){ cursors[i].from->thread, start };
        start_at(&r, &cursors[i], start);
    }
    for (struct cursor *cursor; (cursor = earliest(cursors, count)) != NULL; cursor->next++) {
        struct goc_event event = *peek(cursor);
        if (adapt(&r, cursor, &event))
            put(&r, cursor, event);
        track(&cursor->context, cursor->from->thread, &event);
    }
    *out = (struct goc_replay){ whole->arena, { lines, count, count } };
    return r.failed ? CF_NO_MEMORY : CF_OK;
}
