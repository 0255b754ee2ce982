/* Finds what each parked goroutine waits on, and puts the waiters of each resource in queue order. */
#include "analyzer/analysis/waits/stages.h"

#include "analyzer/runtime/timers.h"
#include "corefile/base/limits.h"
#include "corefile/base/walk.h"

/* How the goroutines of one stack wait. */
struct manner {
    enum goc_wait_kind kind;
    enum goc_wait_op op;
    enum goc_rwmutex_semaphore semaphore;
};

/* The first whose prefix fits wins. */
static const struct {
    const char *reason;
    struct manner manner;
} manners_by_reason[] = {
    { "chan receive (nil chan)", { GOC_WAIT_NIL_CHANNEL, GOC_OP_RECEIVE } },
    { "chan send (nil chan)", { GOC_WAIT_NIL_CHANNEL, GOC_OP_SEND } },
    { "select (no cases)", { GOC_WAIT_EMPTY_SELECT } },
    { "chan ", { GOC_WAIT_CHANNEL } },
    { "select", { GOC_WAIT_CHANNEL } },
    { "sleep", { GOC_WAIT_SLEEP, GOC_OP_SLEEP } },
    { "IO wait", { GOC_WAIT_NETPOLL } },
    { "sync.Cond.Wait", { GOC_WAIT_COND } },
    { "sync.", { GOC_WAIT_SEMAPHORE } },
    { "semacquire", { GOC_WAIT_SEMAPHORE } },
};

struct sleeper {
    struct goc_waiter *waiter; /* NULL once it is in its resource's queue */
    bool leads;
};

struct collector {
    struct goc_runtime *rt;
    struct goc_waits *waits;
    struct goc_resource *singletons[GOC_WAIT_KIND_COUNT];
    struct sleeper *sleepers; /* on semaphores; parallel to the goroutines */
    struct cf_arena scratch;
};

/* Older releases give one reason for all semaphores, so the callers tell whose it is. */
static struct manner semaphore_manner(const struct goc_stack *stack)
{
    bool in_mutex = false;
    for (size_t i = 0; i < stack->len && stack->calls[i].system; i++) {
        const char *name = stack->calls[i].location->symbol != NULL ? stack->calls[i].location->symbol : "";
        if (cf_has_suffix(name, "sync.(*Mutex).lockSlow") || cf_has_suffix(name, "sync.(*Mutex).Lock"))
            in_mutex = true;
        else if (strcmp(name, "sync.(*RWMutex).Lock") == 0)
            return in_mutex ? (struct manner){ GOC_WAIT_RWMUTEX, GOC_OP_LOCK, GOC_RWMUTEX_QUEUE }
                            : (struct manner){ GOC_WAIT_RWMUTEX, GOC_OP_DRAIN, GOC_RWMUTEX_WRITER };
        else if (in_mutex)
            return (struct manner){ strcmp(name, "sync.(*Once).doSlow") == 0 ? GOC_WAIT_ONCE : GOC_WAIT_MUTEX,
                                    GOC_OP_LOCK };
        else if (strcmp(name, "sync.(*RWMutex).RLock") == 0)
            return (struct manner){ GOC_WAIT_RWMUTEX, GOC_OP_READ_LOCK, GOC_RWMUTEX_READERS };
        else if (strcmp(name, "sync.(*WaitGroup).Wait") == 0)
            return (struct manner){ GOC_WAIT_GROUP };
    }
    return in_mutex ? (struct manner){ GOC_WAIT_MUTEX, GOC_OP_LOCK } : (struct manner){ GOC_WAIT_SEMAPHORE };
}

static bool manner_of(const struct goc_group *group, struct manner *out)
{
    const char *reason = group->members.items[0]->wait_reason;
    for (size_t i = 0; reason != NULL && i < CF_COUNT(manners_by_reason); i++) {
        if (cf_has_prefix(reason, manners_by_reason[i].reason)) {
            *out = manners_by_reason[i].manner;
            if (out->kind == GOC_WAIT_SEMAPHORE)
                *out = semaphore_manner(group->stack);
            /* The scavenger sleeps on a timer of its own, not on its goroutine's. */
            return out->kind != GOC_WAIT_SLEEP || !group->members.items[0]->system;
        }
    }
    return false;
}

/* Keeps a copy of `resource`, to be found at `key` unless that is 0. */
static enum cf_status add_resource(struct collector *c, const struct goc_resource *resource, cf_addr key,
                                   struct goc_resource **out)
{
    struct cf_arena *arena = &c->rt->arena;
    struct goc_resource *copy = CF_NEW(arena, struct goc_resource, 1);
    if (copy == NULL)
        return CF_NO_MEMORY;
    *copy = *resource;
    if (key != 0)
        CF_TRY(cf_map_put(arena, &c->waits->by_address, key, copy));
    *out = copy;
    return CF_PUSH(arena, &c->waits->resources, copy);
}

static struct goc_waiter *new_waiter(struct collector *c, struct goc_waiter waiter)
{
    struct goc_waiter *copy = CF_NEW(&c->rt->arena, struct goc_waiter, 1);
    if (copy != NULL) {
        struct goc_blocked *blocked = goc_blocked_of(c->waits, waiter.g);
        *copy = waiter;
        copy->next_case = blocked->cases;
        blocked->cases = copy;
    }
    return copy;
}

static enum cf_status enqueue(struct goc_waiter *waiter)
{
    if (waiter == NULL)
        return CF_NO_MEMORY;
    struct goc_resource *resource = waiter->resource;
    *(resource->waiters == NULL ? &resource->waiters : &resource->last_waiter->next) = waiter;
    resource->last_waiter = waiter;
    resource->waiter_count++;
    return CF_OK;
}

/* A select that has been woken stays in its other queues until it runs; it is left out. */
static enum cf_status read_queue(struct collector *c, struct goc_resource *resource, cf_addr addr, enum goc_wait_op op)
{
    struct cf_walk walk = cf_walk_begin(CF_MAX_GOROUTINES);
    struct goc_sudog sudog;
    for (; addr != 0; addr = sudog.next) {
        enum cf_status status = cf_walk_step(&walk, addr);
        if (status == CF_OK)
            status = goc_read_sudog(c->rt, addr, &sudog);
        if (status == CF_OK && sudog.channel != (op == GOC_OP_WAIT ? 0 : resource->addr))
            status = CF_INVALID;
        if (status != CF_OK)
            return cf_damage_note(c->rt->damage, status, addr, "a queue of waiting goroutines");
        const struct goc_g *g = goc_g_at(c->rt, sudog.g);
        const struct goc_waiter *last = g != NULL ? goc_blocked_of(c->waits, g)->cases : NULL;
        if (g == NULL || g->wait_reason == NULL || (last != NULL && last->sudog == addr))
            continue;
        struct goc_waiter waiter = { g, resource, .sudog = addr, .value = op == GOC_OP_SEND ? sudog.elem : 0,
                                     .op = op };
        CF_TRY(enqueue(new_waiter(c, waiter)));
    }
    return CF_OK;
}

static enum cf_status add_channel(struct collector *c, cf_addr addr)
{
    struct goc_resource channel = { GOC_WAIT_CHANNEL, .addr = addr };
    struct goc_resource *added;
    struct goc_timer timer;
    CF_TRY(goc_read_channel(c->rt, addr, &channel.channel));
    if (channel.channel.timer != 0) {
        CF_TRY(goc_read_timer(c->rt, channel.channel.timer, &timer));
        channel.has_timer = true;
        channel.due = timer.when;
        channel.period = timer.period;
    }
    CF_TRY(add_resource(c, &channel, addr, &added));
    CF_TRY(read_queue(c, added, channel.channel.first_sender, GOC_OP_SEND));
    return read_queue(c, added, channel.channel.first_receiver, GOC_OP_RECEIVE);
}

static enum cf_status collect_channels(struct collector *c, const struct goc_g *g)
{
    struct goc_blocked *blocked = goc_blocked_of(c->waits, g);
    struct cf_walk walk = cf_walk_begin(UINT16_MAX + 1); /* the most cases that a select can have */
    struct goc_sudog sudog;
    blocked->selects = cf_has_prefix(g->wait_reason, "select");
    for (cf_addr addr = g->waiting; addr != 0; addr = sudog.link) {
        CF_TRY(cf_walk_step(&walk, addr));
        CF_TRY(goc_read_sudog(c->rt, addr, &sudog));
        if (sudog.channel != 0 && goc_resource_at(c->waits, sudog.channel) == NULL)
            CF_TRY(add_channel(c, sudog.channel));
    }
    uint64_t queued = 0;
    for (const struct goc_waiter *waiter = blocked->cases; waiter != NULL; waiter = waiter->next_case)
        queued++;
    blocked->settled = queued == walk.steps;
    return CF_OK;
}

static enum cf_status collect_cond(struct collector *c, const struct goc_g *g, size_t *hint)
{
    struct goc_resource cond = { GOC_WAIT_COND };
    struct goc_resource *added;
    CF_TRY(goc_find_cond(c->rt, g, hint, &cond.addr));
    if (goc_resource_at(c->waits, cond.addr) == NULL) {
        CF_TRY(goc_read_cond(c->rt, cond.addr, &cond.cond));
        CF_TRY(add_resource(c, &cond, cond.addr, &added));
        CF_TRY(read_queue(c, added, cond.cond.first_waiter, GOC_OP_WAIT));
    }
    goc_blocked_of(c->waits, g)->settled = goc_blocked_of(c->waits, g)->cases != NULL;
    return CF_OK;
}

/* Reads the struct around a semaphore. `key` is the address that its Lock or Wait is called on. */
static enum cf_status read_semaphore_owner(struct goc_runtime *rt, struct manner manner, cf_addr semaphore,
                                           struct goc_resource *out, cf_addr *key)
{
    uint64_t offset = 0;
    *key = semaphore;
    if (manner.kind == GOC_WAIT_ONCE)
        CF_TRY(goc_once_mutex_offset(rt, &offset));
    if (manner.kind == GOC_WAIT_MUTEX || manner.kind == GOC_WAIT_ONCE) {
        CF_TRY(goc_read_mutex(rt, semaphore, &out->mutex));
        *key = out->mutex.addr;
    } else if (manner.kind == GOC_WAIT_RWMUTEX) {
        CF_TRY(goc_read_rwmutex(rt, manner.semaphore, semaphore, &out->rwmutex));
        *key = out->rwmutex.addr;
    } else if (manner.kind == GOC_WAIT_GROUP) {
        CF_TRY(goc_read_wait_group(rt, semaphore, &out->group));
        *key = out->group.addr;
    }
    out->addr = *key - offset;
    return CF_OK;
}

static enum cf_status collect_semaphore(struct collector *c, const struct goc_g *g, struct manner manner, size_t *hint)
{
    struct goc_sudog sudog;
    struct goc_resource owner = { manner.kind };
    cf_addr key;
    enum cf_status status = goc_find_semaphore_sudog(c->rt, g, hint, &sudog);
    if (status != CF_OK)
        return status == CF_NOT_FOUND ? CF_OK : status; /* it is being woken, or waits for the collector */
    CF_TRY(read_semaphore_owner(c->rt, manner, sudog.elem, &owner, &key));
    struct goc_resource *resource = goc_resource_at(c->waits, key);
    if (resource == NULL)
        CF_TRY(add_resource(c, &owner, key, &resource));
    if (resource->kind != manner.kind)
        return CF_INVALID;
    struct goc_waiter *waiter = new_waiter(c, (struct goc_waiter){ g, resource, .sudog = sudog.addr, .op = manner.op });
    c->sleepers[g - c->waits->gs] = (struct sleeper){ waiter, sudog.leads };
    goc_blocked_of(c->waits, g)->settled = true;
    return waiter != NULL ? CF_OK : CF_NO_MEMORY;
}

/* For waits that have no queue. */
static enum cf_status collect_alone(struct collector *c, const struct goc_g *g, struct manner manner, size_t *hint)
{
    struct goc_resource alone = { manner.kind };
    struct goc_resource *resource = c->singletons[manner.kind];
    struct goc_timer timer;
    if (manner.kind == GOC_WAIT_SLEEP) {
        CF_TRY(goc_read_sleep_timer(c->rt, g, &timer));
        alone.addr = timer.addr;
        alone.due = timer.when;
    } else if (manner.kind == GOC_WAIT_NETPOLL) {
        enum cf_status status = goc_find_poll(c->rt, g, hint, &alone.poll);
        if (status != CF_OK)
            return status == CF_NOT_FOUND ? CF_OK : status; /* it is being woken */
        alone.addr = alone.poll.addr;
        alone.due = CF_MAX(alone.poll.deadline, 0);
        manner.op = alone.poll.writes ? GOC_OP_WRITE : GOC_OP_READ;
    }
    if (resource == NULL)
        CF_TRY(add_resource(c, &alone, 0, &resource));
    if (alone.addr == 0)
        c->singletons[manner.kind] = resource;
    goc_blocked_of(c->waits, g)->settled = true;
    return enqueue(new_waiter(c, (struct goc_waiter){ g, resource, .op = manner.op }));
}

static enum cf_status collect_one(struct collector *c, const struct goc_g *g, struct manner manner, size_t *hint)
{
    switch (manner.kind) {
    case GOC_WAIT_CHANNEL:
        return collect_channels(c, g);
    case GOC_WAIT_COND:
        return collect_cond(c, g, hint);
    case GOC_WAIT_NIL_CHANNEL:
    case GOC_WAIT_EMPTY_SELECT:
    case GOC_WAIT_NETPOLL:
    case GOC_WAIT_SLEEP:
        return collect_alone(c, g, manner, hint);
    default:
        return collect_semaphore(c, g, manner, hint);
    }
}

/* Enqueues the sleepers that are linked from the first one on a semaphore. */
static enum cf_status enqueue_chain(struct collector *c, cf_addr addr)
{
    struct goc_sudog sudog;
    for (; addr != 0 && goc_read_sudog(c->rt, addr, &sudog) == CF_OK; addr = sudog.link) {
        const struct goc_g *g = goc_g_at(c->rt, sudog.g);
        struct sleeper *sleeper = g != NULL ? &c->sleepers[g - c->waits->gs] : NULL;
        if (sleeper == NULL || sleeper->waiter == NULL)
            break;
        CF_TRY(enqueue(sleeper->waiter));
        sleeper->waiter = NULL;
    }
    return CF_OK;
}

static enum cf_status enqueue_sleepers(struct collector *c, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (c->sleepers[i].waiter != NULL && (c->sleepers[i].leads || c->sleepers[i].waiter->op == GOC_OP_DRAIN))
            CF_TRY(enqueue_chain(c, c->sleepers[i].waiter->sudog));
    for (size_t i = 0; i < count; i++)
        if (c->sleepers[i].waiter != NULL)
            CF_TRY(enqueue(c->sleepers[i].waiter));
    return CF_OK;
}

/* Up to Go 1.22, and with GODEBUG=asynctimerchan=1, only the timer knows of its channel. */
static void attach_timers(struct collector *c)
{
    CF_EACH (timer, &goc_timers(c->rt)->all) {
        struct goc_resource *channel =
            timer->kind == GOC_TIMER_CHANNEL ? goc_resource_at(c->waits, timer->argument) : NULL;
        if (channel != NULL && channel->kind == GOC_WAIT_CHANNEL) {
            channel->has_timer = true;
            channel->due = timer->when;
            channel->period = timer->period;
        }
    }
}

/* Drops those whose last waiter was being woken, and sorts the rest by kind. */
static enum cf_status arrange(struct collector *c)
{
    struct goc_waits *waits = c->waits;
    struct goc_resource **sorted = CF_NEW(&c->rt->arena, struct goc_resource *, waits->resources.len + 1);
    if (sorted == NULL)
        return CF_NO_MEMORY;
    uint32_t count = 0;
    for (enum goc_wait_kind kind = 0; kind < GOC_WAIT_KIND_COUNT; kind++) {
        CF_EACH (resource, &waits->resources) {
            if ((*resource)->kind == kind && (*resource)->waiters != NULL) {
                (*resource)->index = count;
                sorted[count++] = *resource;
            }
        }
    }
    waits->resources.items = sorted;
    waits->resources.len = waits->resources.cap = count;
    return CF_OK;
}

static enum cf_status collect_all(struct collector *c, const struct goc_stacks *stacks, size_t goroutine_count)
{
    CF_EACH (group, &stacks->groups) {
        struct manner manner;
        size_t hint = 0;
        if (!manner_of(*group, &manner))
            continue;
        CF_EACH (g, &(*group)->members) {
            enum cf_status status = collect_one(c, *g, manner, &hint);
            if (status != CF_OK)
                CF_TRY(cf_damage_note(c->rt->damage, status, (*g)->addr, "what a goroutine waits on"));
        }
    }
    CF_TRY(enqueue_sleepers(c, goroutine_count));
    attach_timers(c);
    return arrange(c);
}

enum cf_status goc_collect_resources(struct goc_runtime *rt, struct goc_waits *waits)
{
    const struct goc_stacks *stacks = goc_stacks(rt);
    size_t count = goc_goroutines(rt)->gs.len;
    struct collector c = { rt, waits };
    waits->gs = goc_goroutines(rt)->gs.items;
    waits->blocked = CF_NEW(&rt->arena, struct goc_blocked, count + 1);
    c.sleepers = CF_NEW(&c.scratch, struct sleeper, count + 1);
    bool ready = stacks != NULL && waits->blocked != NULL && c.sleepers != NULL;
    enum cf_status status = ready ? collect_all(&c, stacks, count) : CF_NO_MEMORY;
    cf_arena_fini(&c.scratch);
    return status;
}
