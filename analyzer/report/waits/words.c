#include "analyzer/report/waits/words.h"

#include "analyzer/report/common/frames.h"
#include "analyzer/runtime/sched/timers.h"
#include "analyzer/values/format/format.h"

#include <inttypes.h>

enum {
    CASES_SHOWN = 8
};

const char *goc_wait_kind_name(enum goc_wait_kind kind)
{
    static const char *const names[GOC_WAIT_KIND_COUNT] = {
        [GOC_WAIT_MUTEX] = "mutex",
        [GOC_WAIT_RWMUTEX] = "rwmutex",
        [GOC_WAIT_ONCE] = "once",
        [GOC_WAIT_GROUP] = "waitgroup",
        [GOC_WAIT_COND] = "cond",
        [GOC_WAIT_CHANNEL] = "chan",
        [GOC_WAIT_NIL_CHANNEL] = "nil_chan",
        [GOC_WAIT_EMPTY_SELECT] = "empty_select",
        [GOC_WAIT_SEMAPHORE] = "semaphore",
        [GOC_WAIT_NETPOLL] = "netpoll",
        [GOC_WAIT_SLEEP] = "sleep",
    };
    return names[kind];
}

static const struct {
    const char *name;
    const char *verbs[2];
} ops[GOC_OP_COUNT] = {
    [GOC_OP_WAIT] = { "wait", { "waits on", "wait on" } },
    [GOC_OP_SEND] = { "send", { "sends on", "send on" } },
    [GOC_OP_RECEIVE] = { "receive", { "receives from", "receive from" } },
    [GOC_OP_LOCK] = { "lock", { "waits for", "wait for" } },
    [GOC_OP_DRAIN] = { "lock", { "waits to write-lock", "wait to write-lock" } },
    [GOC_OP_READ_LOCK] = { "rlock", { "waits to read-lock", "wait to read-lock" } },
    [GOC_OP_READ] = { "read", { "reads from", "read from" } },
    [GOC_OP_WRITE] = { "write", { "writes to", "write to" } },
    [GOC_OP_SLEEP] = { "sleep", { "is in", "are in" } },
};

const char *goc_wait_op_name(enum goc_wait_op op)
{
    return ops[op].name;
}

const char *goc_wait_verb(enum goc_wait_op op, bool plural)
{
    return ops[op].verbs[plural];
}

const char *goc_duty_name(enum goc_duty duty)
{
    static const char *const names[GOC_DUTY_COUNT] = {
        [GOC_DUTY_UNLOCK] = "Unlock", [GOC_DUTY_READ_UNLOCK] = "RUnlock", [GOC_DUTY_DONE] = "Done",
        [GOC_DUTY_SEND] = "send",     [GOC_DUTY_RECEIVE] = "receive",     [GOC_DUTY_CLOSE] = "close",
    };
    return names[duty];
}

const char *goc_resource_name(const struct goc_report *report, const struct goc_resource *resource)
{
    if (resource->name == NULL)
        return NULL;
    return report->options->redact ? resource->name->plain : resource->name->text;
}

const char *goc_resource_noun(struct goc_runtime *rt, const struct goc_resource *resource)
{
    static const char *const nouns[GOC_WAIT_KIND_COUNT] = {
        [GOC_WAIT_CHANNEL] = "channel",
        [GOC_WAIT_NIL_CHANNEL] = "a nil channel",
        [GOC_WAIT_EMPTY_SELECT] = "an empty select",
        [GOC_WAIT_SEMAPHORE] = "semaphore",
        [GOC_WAIT_NETPOLL] = "descriptor",
        [GOC_WAIT_SLEEP] = "time.Sleep",
    };
    const char *type = resource->context != 0 ? "context.Done()" : goc_resource_type(rt, resource);
    return type != NULL ? type : nouns[resource->kind];
}

bool goc_stands_alone(const struct goc_resource *resource)
{
    const struct goc_name *name = resource->name;
    return resource->holders != NULL || resource->suspects != NULL || resource->in_deadlock ||
           (name != NULL && name->g == NULL && strchr(name->plain, '[') == NULL);
}

void goc_say_short_type(struct goc_doc *doc, const char *name)
{
    while (*name != '\0') {
        size_t length = strcspn(name, "[]*(), ");
        const char *slash = memrchr(name, '/', length);
        const char *start = slash != NULL ? slash + 1 : name;
        name += length + (name[length] != '\0');
        goc_say(doc, GOC_TYPE, "%.*s", (int)(name - start), start);
    }
}

/* A variable's name means little outside its function, so what it is a field of comes first. */
void goc_say_resource(const struct goc_report *report, struct goc_doc *doc, const struct goc_resource *resource)
{
    const struct goc_name *name = resource->name;
    if (name != NULL && name->g == NULL) {
        goc_say(doc, GOC_TYPE, "%s", goc_resource_name(report, resource));
        return;
    }
    goc_say_short_type(doc, name != NULL && name->member != NULL ? name->member
                                                                 : goc_resource_noun(report->target->rt, resource));
    if (resource->kind == GOC_WAIT_NETPOLL)
        goc_say(doc, GOC_PLAIN, " %" PRId64, resource->poll.fd);
    else if (resource->addr != 0 && resource->kind != GOC_WAIT_SLEEP)
        goc_say(doc, GOC_ADDRESS, " 0x%" PRIx64, resource->addr);
    if (name != NULL) {
        goc_say(doc, GOC_DIM, " (");
        goc_say(doc, GOC_TYPE, "%s", goc_resource_name(report, resource));
        goc_say(doc, GOC_DIM, " of goroutine %" PRIu64 ")", name->g->id);
    }
}

static void say_due(struct goc_runtime *rt, struct goc_doc *doc, const char *what, int64_t when)
{
    int64_t left;
    if (!goc_time_until(rt, when, &left))
        goc_say(doc, GOC_PLAIN, "%s at an unknown time", what);
    else if (left == 0)
        goc_say(doc, GOC_PLAIN, "%s now", what);
    else
        goc_say(doc, GOC_PLAIN, "%s in %s", what, goc_human_duration(left).text);
}

static void say_channel_state(struct goc_runtime *rt, struct goc_doc *doc, const struct goc_resource *resource)
{
    const struct goc_channel *channel = &resource->channel;
    if (resource->context != 0 && resource->due != 0)
        say_due(rt, doc, "not cancelled, deadline", resource->due);
    else if (resource->context != 0)
        goc_say(doc, GOC_PLAIN, "not cancelled");
    else if (resource->has_timer && resource->due == 0)
        goc_say(doc, GOC_ALERT, "its timer is stopped or has fired");
    else if (resource->has_timer)
        say_due(rt, doc, resource->period != 0 ? "ticker due" : "timer due", resource->due);
    else if (channel->cap == 0)
        goc_say(doc, GOC_PLAIN, "unbuffered");
    else
        goc_say(doc, GOC_PLAIN, "%" PRIu64 "/%" PRIu64 " buffered", channel->len, channel->cap);
    if (channel->closed)
        goc_say(doc, GOC_PLAIN, ", closed");
}

static void say_count(struct goc_doc *doc, const char *before, int64_t count, const char *noun)
{
    goc_say(doc, GOC_PLAIN, "%s%s %s%s", before, goc_human_count((uint64_t)count).text, noun,
            goc_plural((uint64_t)count));
}

static void say_rwmutex_state(struct goc_doc *doc, const struct goc_resource *resource)
{
    int64_t writers = 0;
    for (const struct goc_waiter *waiter = resource->waiters; waiter != NULL; waiter = waiter->next)
        writers += waiter->op != GOC_OP_READ_LOCK;
    if (resource->rwmutex.write_locked)
        goc_say(doc, GOC_PLAIN, "write-locked");
    else
        say_count(doc, "", resource->rwmutex.active_readers, "active reader");
    say_count(doc, ", ", writers, "waiting writer");
    say_count(doc, ", ", resource->rwmutex.blocked_readers, "blocked reader");
}

void goc_say_state(struct goc_runtime *rt, struct goc_doc *doc, const struct goc_resource *resource)
{
    switch (resource->kind) {
    case GOC_WAIT_CHANNEL:
        say_channel_state(rt, doc, resource);
        return;
    case GOC_WAIT_RWMUTEX:
        say_rwmutex_state(doc, resource);
        return;
    case GOC_WAIT_MUTEX:
    case GOC_WAIT_ONCE:
        goc_say(doc, GOC_PLAIN, "%s%s, ",
                !resource->mutex.locked           ? "just unlocked"
                : resource->kind == GOC_WAIT_ONCE ? "running"
                                                  : "locked",
                resource->mutex.starving ? ", starving" : "");
        break;
    case GOC_WAIT_GROUP:
        goc_say(doc, GOC_PLAIN, "counter %" PRId64 ", ", resource->group.counter);
        break;
    case GOC_WAIT_NIL_CHANNEL:
    case GOC_WAIT_EMPTY_SELECT:
        goc_say(doc, GOC_ALERT, "never wakes");
        return;
    case GOC_WAIT_NETPOLL:
        if (resource->due != 0)
            say_due(rt, doc, "deadline", resource->due);
        else
            goc_say(doc, GOC_PLAIN, resource->poll.deadline == 0 ? "no deadline" : "deadline passed");
        return;
    case GOC_WAIT_SLEEP:
        say_due(rt, doc, "wakes", resource->due);
        return;
    default:
        break;
    }
    say_count(doc, "", (int64_t)resource->waiter_count, "waiter");
}

void goc_say_wait(const struct goc_report *report, struct goc_doc *doc, const struct goc_blocked *blocked, bool plural)
{
    if (blocked->cases == NULL) {
        goc_say(doc, GOC_PLAIN, "%s for something unknown", plural ? "wait" : "waits");
        return;
    }
    if (!blocked->selects) {
        goc_say(doc, GOC_PLAIN, "%s ", goc_wait_verb(blocked->cases->op, plural));
        goc_say_resource(report, doc, blocked->cases->resource);
        return;
    }
    goc_say(doc, GOC_PLAIN, "select%s on", plural ? "" : "s");
    size_t count = 0;
    for (const struct goc_waiter *waiter = blocked->cases; waiter != NULL; waiter = waiter->next_case) {
        if (count++ >= CASES_SHOWN && !report->options->all)
            continue;
        goc_end_line(doc);
        goc_say(doc, GOC_PLAIN, "  %-8s", goc_wait_op_name(waiter->op));
        goc_say_resource(report, doc, waiter->resource);
        goc_say(doc, GOC_PLAIN, ": ");
        goc_say_state(report->target->rt, doc, waiter->resource);
    }
    if (count > CASES_SHOWN && !report->options->all)
        goc_say(doc, GOC_DIM, "; and %zu more cases", count - CASES_SHOWN);
}

void goc_say_evidence(struct goc_doc *doc, const struct goc_wait_holder *holder)
{
    const char *duty = goc_duty_name(holder->duty);
    if (holder->evidence == GOC_EVIDENCE_AHEAD)
        goc_say(doc, GOC_DIM, "(%s ahead in ", duty);
    else
        goc_say(doc, GOC_DIM, holder->at_lock ? "(locked in " : "(in ");
    goc_say_call(doc, &holder->call);
    if (holder->evidence == GOC_EVIDENCE_DEFERRED)
        goc_say(doc, GOC_DIM, "; a deferred %s is pending", duty);
    else if (holder->evidence == GOC_EVIDENCE_BETWEEN)
        goc_say(doc, GOC_DIM, "; its %s is still ahead", duty);
    else if (holder->evidence == GOC_EVIDENCE_LOCKED)
        goc_say(doc, GOC_DIM, "; no %s since", duty);
    else if (holder->evidence == GOC_EVIDENCE_POSSIBLE)
        goc_say(doc, GOC_DIM, "; some path from there has no %s", duty);
    goc_say(doc, GOC_DIM, ")");
}

void goc_say_parked(struct goc_runtime *rt, struct goc_doc *doc, const struct goc_g *const *gs, size_t count,
                    size_t most)
{
    const struct goc_stack *stack = goc_stack_of(rt, gs[0]);
    const struct goc_call *call = goc_waiting_call(stack);
    struct goc_call start = call == NULL ? goc_started_in(rt, gs[0]) : *call;
    goc_say_goroutines(doc, gs, count, most);
    goc_say(doc, GOC_PLAIN, " in ");
    goc_say_call(doc, &start);
}

const char *goc_channel_value_text(struct goc_runtime *rt, struct cf_arena *arena, const struct goc_resource *channel,
                                   cf_addr addr)
{
    const struct goc_type *type = goc_type_of_descriptor(rt->types, channel->channel.elem_descriptor);
    if (type == NULL || addr == 0 || channel->channel.elem_size == 0)
        return NULL;
    return goc_format_value(rt, arena, goc_value_at(rt, type, addr), &goc_brief_limits);
}

uint64_t goc_line_key(struct goc_runtime *rt, const struct goc_g *g)
{
    const struct goc_stack *stack = goc_stack_of(rt, g);
    static const struct goc_memo memo = { sizeof(struct cf_map), NULL };
    struct cf_map *keys = goc_memo_get(rt->query, &memo, rt, NULL);
    uint64_t *key = keys != NULL ? cf_map_get(keys, (uintptr_t)stack) : NULL;
    if (key != NULL)
        return *key;
    const struct goc_call *call = goc_waiting_call(stack);
    uint64_t hash = call != NULL
                        ? cf_hash_mix(cf_hash_mix(0, (uintptr_t)call->location->file), (uint64_t)call->location->line)
                        : (uintptr_t)stack;
    key = cf_arena_copy(rt->query->arena, &hash, sizeof hash);
    return key != NULL && keys != NULL && cf_map_put(rt->query->arena, keys, (uintptr_t)stack, key) == CF_OK ? *key
                                                                                                             : hash;
}

void goc_crowd_add(struct goc_runtime *rt, struct cf_arena *arena, struct goc_crowds *crowds, const struct goc_g *g,
                   const struct goc_waiter *waiter, uint64_t distinction)
{
    uint64_t key = cf_hash_mix(cf_hash_mix(0, distinction), goc_line_key(rt, g));
    struct goc_crowd *crowd = cf_map_get(&crowds->by_key, key);
    if (crowd != NULL) {
        (void)CF_PUSH(arena, &crowd->gs, g);
        return;
    }
    crowd = CF_NEW(arena, struct goc_crowd, 1);
    if (crowd == NULL || CF_PUSH(arena, &crowd->gs, g) != CF_OK ||
        cf_map_put(arena, &crowds->by_key, key, crowd) != CF_OK)
        return;
    crowd->first = waiter;
    (void)CF_PUSH(arena, &crowds->all, crowd);
}
