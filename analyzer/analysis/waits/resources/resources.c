#include "analyzer/analysis/waits/resources/resources.h"

#include "analyzer/analysis/waits/resources/coroutines.h"
#include "analyzer/analysis/waits/resources/prefetch.h"
#include "analyzer/analysis/waits/resources/pthreads.h"
#include "analyzer/analysis/waits/resources/weighted.h"
#include "analyzer/extract/goroutines.h"
#include "analyzer/runtime/access/value.h"
#include "analyzer/runtime/sched/timers.h"
#include "corefile/base/packed.h"
#include "corefile/base/walk.h"

struct collector {
    struct goc_runtime *rt;
    struct goc_waits *waits;
    struct goc_resource *singletons[GOC_WAIT_KIND_COUNT];
    struct cf_map group_waits; /* by group */
    struct goc_queues queues;
};

static enum cf_status add_channel(struct collector *c, cf_addr addr, struct goc_resource **out)
{
    struct goc_resource channel = { GOC_WAIT_CHANNEL, .addr = addr };
    struct goc_timer timer;
    CF_TRY(goc_read_channel(c->rt, addr, &channel.channel));
    if (channel.channel.timer != 0) {
        CF_TRY(goc_read_timer(c->rt, channel.channel.timer, &timer));
        channel.has_timer = true;
        channel.due = timer.when;
        channel.period = timer.period;
    }
    return goc_add_resource(&c->queues, &channel, addr, out);
}

static enum cf_status collect_channels(struct collector *c, const struct goc_g *g, struct goc_group_wait *group)
{
    struct cf_walk walk = cf_walk_begin(UINT16_MAX + 1); /* the most cases that a select can have */
    struct goc_sudog sudog;
    c->waits->blocked[goc_g_index(c->waits, g)].selects = group->selects;
    group->own_timers = false;
    for (cf_addr addr = g->waiting; addr != 0; addr = sudog.link) {
        CF_TRY(cf_walk_step(&walk, addr));
        CF_TRY(goc_read_sudog(&c->queues.parking, addr, &sudog));
        struct goc_resource *channel = goc_resource_at(c->waits, sudog.channel);
        if (channel == NULL) {
            CF_TRY(add_channel(c, sudog.channel, &channel));
            group->own_timers |= channel->has_timer;
        }
        if (channel->kind != GOC_WAIT_CHANNEL)
            return CF_INVALID;
        CF_TRY(goc_queues_expect(&c->queues, g, channel, GOC_OP_WAIT, &sudog));
    }
    return CF_OK;
}

/* Where Signal and Broadcast are inlined, the code has the address of the Cond's list alone. */
static enum cf_status add_cond(struct collector *c, struct goc_resource *cond, struct goc_resource **out)
{
    CF_TRY(goc_read_cond(c->rt, cond->addr, &cond->cond));
    CF_TRY(goc_add_resource(&c->queues, cond, cond->addr, out));
    struct goc_value list = goc_field(goc_struct_at(c->rt, "sync.Cond", cond->addr), "notify");
    return list.status == CF_OK ? cf_map_put(c->rt->query->arena, &c->waits->by_address, list.addr, *out) : CF_OK;
}

static enum cf_status collect_cond(struct collector *c, const struct goc_g *g, size_t *hint)
{
    cf_addr addr;
    struct goc_sudog sudog;
    CF_TRY(goc_find_cond(c->rt, g, hint, &addr));
    struct goc_resource *resource = goc_resource_at(c->waits, addr);
    if (resource == NULL)
        CF_TRY(add_cond(c, &(struct goc_resource){ GOC_WAIT_COND, .addr = addr }, &resource));
    if (g->waiting == 0 || resource->kind != GOC_WAIT_COND)
        return CF_OK;
    CF_TRY(goc_read_sudog(&c->queues.parking, g->waiting, &sudog));
    return goc_queues_expect(&c->queues, g, resource, GOC_OP_WAIT, &sudog);
}

/* Reads the struct around a semaphore. `key` is the address that its Lock or Wait is called on. */
static enum cf_status read_enclosing_struct(struct goc_runtime *rt, struct goc_wait_class how, cf_addr semaphore,
                                            struct goc_resource *out, cf_addr *key)
{
    uint64_t offset = 0;
    *key = semaphore;
    if (how.kind == GOC_WAIT_ONCE)
        CF_TRY(goc_once_mutex_offset(rt, &offset));
    if (how.kind == GOC_WAIT_MUTEX || how.kind == GOC_WAIT_ONCE) {
        CF_TRY(goc_read_mutex(rt, semaphore, &out->mutex));
        *key = out->mutex.addr;
    } else if (how.kind == GOC_WAIT_RWMUTEX) {
        CF_TRY(goc_read_rwmutex(rt, how.semaphore, semaphore, &out->rwmutex));
        *key = out->rwmutex.addr;
    } else if (how.kind == GOC_WAIT_GROUP) {
        CF_TRY(goc_read_wait_group(rt, semaphore, &out->group));
        *key = out->group.addr;
    }
    out->addr = *key - offset;
    return CF_OK;
}

static enum cf_status resource_around(struct collector *c, struct goc_wait_class how, cf_addr semaphore,
                                      struct goc_resource **out)
{
    struct goc_resource found = { how.kind };
    cf_addr key;
    CF_TRY(read_enclosing_struct(c->rt, how, semaphore, &found, &key));
    struct goc_resource *resource = goc_resource_at(c->waits, key);
    if (resource == NULL)
        CF_TRY(goc_add_resource(&c->queues, &found, key, &resource));
    if (resource->kind != how.kind)
        return CF_INVALID;
    *out = resource;
    return CF_OK;
}

static enum cf_status collect_semaphore(struct collector *c, const struct goc_g *g, struct goc_group_wait *group)
{
    struct goc_sudog sudog;
    enum cf_status status = goc_find_semaphore_sudog(&c->queues.parking, g, &group->hint, &sudog);
    if (status != CF_OK)
        return status == CF_NOT_FOUND ? CF_OK : status; /* it is being woken, or waits for the collector */
    if (sudog.elem != group->semaphore)
        CF_TRY(resource_around(c, group->how, sudog.elem, &group->around_semaphore));
    group->semaphore = sudog.elem;
    return goc_queues_expect(&c->queues, g, group->around_semaphore, group->how.op, &sudog);
}

static enum cf_status add_sole_waiter(struct collector *c, const struct goc_g *g, const struct goc_resource *found,
                                      enum goc_wait_op op)
{
    struct goc_resource *resource;
    CF_TRY(goc_add_resource(&c->queues, found, 0, &resource));
    return goc_queues_add(&c->queues, g, resource, op);
}

static enum cf_status collect_sleep(struct collector *c, const struct goc_g *g, size_t *hint)
{
    uint64_t offset = *hint;
    cf_addr addr;
    struct goc_timer timer;
    CF_TRY(offset == 0 ? goc_sleep_timer_offset(c->rt, &offset) : CF_OK);
    *hint = offset;
    CF_TRY(cf_mem_word(c->rt->mem, g->addr + offset, &addr));
    CF_TRY(goc_read_timer(c->rt, addr, &timer));
    return add_sole_waiter(c, g, &(struct goc_resource){ GOC_WAIT_SLEEP, .addr = addr, .due = timer.when },
                           GOC_OP_SLEEP);
}

static enum cf_status collect_poll(struct collector *c, const struct goc_g *g, size_t *hint)
{
    struct goc_resource found = { GOC_WAIT_NETPOLL };
    enum cf_status status = goc_find_poll(&c->queues.parking, g, hint, &found.poll);
    if (status != CF_OK)
        return status == CF_NOT_FOUND ? CF_OK : status; /* it is being woken */
    found.addr = found.poll.addr;
    found.due = CF_MAX(found.poll.deadline, 0);
    return add_sole_waiter(c, g, &found, found.poll.writes ? GOC_OP_WRITE : GOC_OP_READ);
}

/* For the kinds that have no address, and are one resource each. */
static enum cf_status collect_singleton(struct collector *c, const struct goc_g *g, struct goc_wait_class how)
{
    if (c->singletons[how.kind] == NULL)
        CF_TRY(goc_add_resource(&c->queues, &(struct goc_resource){ how.kind }, 0, &c->singletons[how.kind]));
    return goc_queues_add(&c->queues, g, c->singletons[how.kind], how.op);
}

static enum cf_status collect_by_kind(struct collector *c, const struct goc_g *g, struct goc_group_wait *group)
{
    switch (group->how.kind) {
    case GOC_WAIT_CHANNEL:
        if (g->waiting != 0 || !group->selects)
            return collect_channels(c, g, group);
        /* A select is queued only on those of its channels that are not nil. */
        return collect_singleton(c, g, (struct goc_wait_class){ GOC_WAIT_NIL_CHANNEL });
    case GOC_WAIT_COND:
        return collect_cond(c, g, &group->hint);
    case GOC_WAIT_INIT:
    case GOC_WAIT_NIL_CHANNEL:
    case GOC_WAIT_EMPTY_SELECT:
        return collect_singleton(c, g, group->how);
    case GOC_WAIT_NETPOLL:
        return collect_poll(c, g, &group->hint);
    case GOC_WAIT_SLEEP:
        return collect_sleep(c, g, &group->hint);
    default:
        return collect_semaphore(c, g, group);
    }
}

static enum cf_status collect_one(struct collector *c, const struct goc_g *g, struct goc_group_wait *group)
{
    size_t known = c->waits->resources.len;
    c->queues.pool = &group->pool;
    enum cf_status status = group->waits ? collect_by_kind(c, g, group) : CF_OK;
    c->queues.pool = NULL;
    group->own_resources = c->waits->resources.len > known;
    c->waits->blocked[goc_g_index(c->waits, g)].parked = status == CF_OK;
    c->waits->incomplete |= status != CF_OK;
    return status == CF_OK ? CF_OK : cf_damage_note(c->rt->query->damage, status, g->addr, "what a goroutine waits on");
}

/* Up to Go 1.22, and with GODEBUG=asynctimerchan=1, only the timer knows of its channel. */
static void attach_timers(struct collector *c)
{
    const struct goc_timers *timers = goc_timers(c->rt);
    CF_EACH (timer, &timers->all) {
        struct goc_resource *channel =
            timer->kind == GOC_TIMER_CHANNEL ? goc_resource_at(c->waits, timer->argument) : NULL;
        if (channel != NULL && channel->kind == GOC_WAIT_CHANNEL) {
            channel->has_timer = true;
            channel->due = timer->when;
            channel->period = timer->period;
        }
    }
}

static enum cf_status add_initialiser(struct collector *c)
{
    struct goc_wait_owner owner = { goc_g_by_id(c->rt, 1), c->singletons[GOC_WAIT_INIT], .release = GOC_RELEASE_CLOSE,
                                    .evidence = GOC_EVIDENCE_AHEAD };
    const struct goc_call *main =
        owner.g != NULL && owner.resource != NULL ? goc_find_call(goc_stack_of(c->rt, owner.g), "runtime.main") : NULL;
    if (main == NULL)
        return CF_OK;
    owner.call = *main;
    return goc_add_owner(c->rt->query->arena, c->waits, &owner);
}

/* Drops the resources whose last waiter was being woken, and sorts the rest by kind. */
static enum cf_status sort_resources(struct collector *c)
{
    struct goc_waits *waits = c->waits;
    struct goc_resource **sorted = CF_NEW_PACKED(c->rt->query->arena, struct goc_resource *, waits->resources.len + 1);
    if (sorted == NULL)
        return CF_NO_MEMORY;
    uint32_t next[GOC_WAIT_KIND_COUNT + 1] = { 0 }; /* the next place of each kind */
    CF_EACH (resource, &waits->resources)
        next[(*resource)->kind + 1] += (*resource)->waiters != NULL;
    for (size_t kind = 0; kind < GOC_WAIT_KIND_COUNT; kind++)
        next[kind + 1] += next[kind];
    CF_EACH (resource, &waits->resources) {
        if ((*resource)->waiters != NULL) {
            (*resource)->index = next[(*resource)->kind]++;
            sorted[(*resource)->index] = *resource;
        }
    }
    waits->resources.items = sorted;
    waits->resources.len = waits->resources.cap = next[GOC_WAIT_KIND_COUNT];
    return CF_OK;
}

static struct goc_group_wait *group_wait_of(struct collector *c, const struct goc_stack_group *group)
{
    struct goc_group_wait *group_wait = cf_map_get(&c->group_waits, (uintptr_t)group);
    if (group_wait != NULL || (group_wait = CF_NEW(&c->queues.arena, struct goc_group_wait, 1)) == NULL)
        return group_wait;
    group_wait->pool.refill = group->members.len;
    group_wait->waits = goc_classify_wait(group, &group_wait->how);
    group_wait->selects = group_wait->waits && group_wait->how.kind == GOC_WAIT_CHANNEL &&
                          cf_has_prefix(group->members.items[0]->wait_reason, "select");
    return cf_map_put(&c->queues.arena, &c->group_waits, (uintptr_t)group, group_wait) == CF_OK ? group_wait : NULL;
}

static enum cf_status collect_batch(struct collector *c, const struct goc_goroutine_list *goroutines, size_t first)
{
    struct goc_group_wait *groups[GOC_WAIT_BATCH];
    const struct goc_g *gs = &c->waits->gs[first];
    size_t count = CF_MIN(goroutines->len - first, (size_t)GOC_WAIT_BATCH);
    CF_TRY(goc_spend(c->rt->query, count));
    for (size_t i = 0; i < count; i++)
        if ((groups[i] = group_wait_of(c, goroutines->group_of[first + i])) == NULL)
            return CF_NO_MEMORY;
    goc_prefetch_waits(&c->queues.parking, gs, groups, count);
    for (size_t i = 0; i < count; i++)
        CF_TRY(collect_one(c, &gs[i], groups[i]));
    return CF_OK;
}

/* Goes by goroutine id rather than by group: that is close to their order in memory, and so faster. */
static enum cf_status collect_all(struct collector *c, const struct goc_goroutine_list *goroutines)
{
    for (size_t first = 0; first < goroutines->len; first += GOC_WAIT_BATCH)
        CF_TRY(collect_batch(c, goroutines, first));
    CF_TRY(goc_queues_fill(&c->queues));
    attach_timers(c);
    CF_TRY(goc_collect_coroutines(&c->queues, goroutines));
    CF_TRY(goc_collect_weighted(&c->queues, goroutines));
    CF_TRY(goc_collect_pthread_waits(&c->queues));
    CF_TRY(add_initialiser(c));
    return sort_resources(c);
}

enum cf_status goc_collect_resources(struct goc_runtime *rt, struct goc_waits *waits)
{
    const struct goc_goroutine_list *goroutines = goc_all_goroutines(rt, NULL);
    struct collector c = { rt, waits, .queues = { rt, waits, { rt } } };
    waits->gs = goc_goroutines(rt)->gs.items;
    waits->g_count = goc_goroutines(rt)->gs.len;
    waits->blocked = CF_NEW_PACKED(rt->query->arena, struct goc_blocked, waits->g_count + 1);
    enum cf_status status = goroutines != NULL && waits->blocked != NULL ? collect_all(&c, goroutines) : CF_NO_MEMORY;
    cf_arena_fini(&c.queues.arena);
    return status;
}
