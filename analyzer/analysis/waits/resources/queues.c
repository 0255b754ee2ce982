#include "analyzer/analysis/waits/resources/queues.h"

#include "corefile/base/limits.h"
#include "corefile/base/packed.h"
#include "corefile/base/walk.h"

enum {
    WAITERS_AHEAD = 4
};

static enum cf_status index_waiter(struct goc_queues *queues, const struct goc_waiter *waiter)
{
    return cf_map_put(&queues->arena, &queues->by_sudog, waiter->sudog, waiter);
}

/* The index lacks most waiters, since others lead to them. Only a queue that is changing or damaged needs them all. */
static enum cf_status find_waiter(struct goc_queues *queues, cf_addr sudog, struct goc_waiter **out)
{
    *out = cf_map_get(&queues->by_sudog, sudog);
    if (*out != NULL || queues->all_indexed)
        return CF_OK;
    queues->all_indexed = true;
    for (size_t i = 0; i < queues->waits->g_count; i++)
        for (const struct goc_waiter *waiter = queues->waits->blocked[i].cases; waiter != NULL;
             waiter = waiter->next_case)
            CF_TRY(waiter->sudog != 0 ? index_waiter(queues, waiter) : CF_OK);
    *out = cf_map_get(&queues->by_sudog, sudog);
    return CF_OK;
}

static struct goc_waiter *new_waiter(struct goc_queues *queues)
{
    struct goc_waiter_pool *pool = queues->pool;
    if (pool == NULL)
        return CF_NEW(queues->rt->query->arena, struct goc_waiter, 1);
    if (pool->left == 0) {
        pool->next = CF_NEW_PACKED(queues->rt->query->arena, struct goc_waiter, pool->refill);
        if (pool->next == NULL)
            return NULL;
        pool->left = pool->refill;
    }
    __builtin_prefetch(pool->next + CF_MIN(pool->left, (size_t)WAITERS_AHEAD), 1);
    pool->left--;
    return pool->next++;
}

static struct goc_waiter *add_case(struct goc_queues *queues, const struct goc_g *g, struct goc_resource *resource,
                                   enum goc_wait_op op)
{
    struct goc_waiter *waiter = new_waiter(queues);
    if (waiter != NULL) {
        struct goc_blocked *blocked = &queues->waits->blocked[goc_g_index(queues->waits, g)];
        *waiter = (struct goc_waiter){ g, resource, .next_case = blocked->cases, .op = op };
        blocked->cases = waiter;
    }
    return waiter;
}

static void enqueue(struct goc_waiter *waiter)
{
    struct goc_resource *resource = waiter->resource;
    *(resource->waiters == NULL ? &resource->waiters : &resource->last_waiter->next) = waiter;
    resource->last_waiter = waiter;
    resource->waiter_count++;
    waiter->next = NULL;
    waiter->queued = true;
}

/*
 * Goroutines mostly queue up in the order in which they are read. Until a waiter is queued, its `next` is the one that
 * was read after it, if that has its next sudog. Any other must be in the index, unless it is alone.
 */
static enum cf_status link_to_previous(struct goc_queues *queues, struct goc_waiter *waiter)
{
    struct goc_resource *resource = waiter->resource;
    struct goc_waiter *previous = resource->last_waiter;
    if (resource->waiters != NULL)
        return index_waiter(queues, waiter);
    resource->last_waiter = waiter;
    if (previous == NULL)
        return CF_OK;
    if (!resource->has_several)
        CF_TRY(index_waiter(queues, previous));
    resource->has_several = true;
    if (previous->next_sudog != waiter->sudog)
        return index_waiter(queues, waiter);
    previous->next = waiter;
    return CF_OK;
}

static bool has_list(const struct goc_resource *resource)
{
    return resource->kind == GOC_WAIT_CHANNEL || resource->kind == GOC_WAIT_COND;
}

enum cf_status goc_queues_add(struct goc_queues *queues, const struct goc_g *g, struct goc_resource *resource,
                              enum goc_wait_op op)
{
    struct goc_waiter *waiter = add_case(queues, g, resource, op);
    if (waiter == NULL)
        return CF_NO_MEMORY;
    enqueue(waiter);
    return CF_OK;
}

enum cf_status goc_queues_expect(struct goc_queues *queues, const struct goc_g *g, struct goc_resource *resource,
                                 enum goc_wait_op op, const struct goc_sudog *sudog)
{
    bool listed = has_list(resource);
    struct goc_waiter *waiter = add_case(queues, g, resource, op);
    if (waiter == NULL)
        return CF_NO_MEMORY;
    waiter->sudog = sudog->addr;
    waiter->next_sudog = listed ? sudog->next : sudog->link;
    waiter->value = resource->kind == GOC_WAIT_CHANNEL ? sudog->elem : 0;
    if (!listed && (sudog->leads || op == GOC_OP_DRAIN))
        CF_TRY(CF_PUSH(&queues->arena, &queues->leaders, waiter));
    return link_to_previous(queues, waiter);
}

/*
 * A queue may list a sudog that no goroutine led to. A select that has been woken stays in its other queues until it
 * runs, and is skipped. Before Go 1.26 a goroutine does not point to its sudog on a Cond, so it is added here.
 */
static enum cf_status skip_unknown_sudog(struct goc_queues *queues, struct goc_resource *resource, cf_addr *addr)
{
    struct goc_sudog sudog;
    CF_TRY(goc_read_sudog(&queues->parking, *addr, &sudog));
    if (sudog.channel != (resource->kind == GOC_WAIT_COND ? 0 : resource->addr))
        return CF_INVALID;
    const struct goc_g *g = resource->kind == GOC_WAIT_COND ? goc_g_at(queues->rt, sudog.g) : NULL;
    if (g != NULL && g->wait_reason != NULL && goc_blocked_of(queues->waits, g)->cases == NULL) {
        CF_TRY(goc_queues_add(queues, g, resource, GOC_OP_WAIT));
        resource->last_waiter->sudog = *addr;
    }
    *addr = sudog.next;
    return CF_OK;
}

static enum cf_status follow_list(struct goc_queues *queues, struct goc_resource *resource, cf_addr addr,
                                  enum goc_wait_op op)
{
    struct cf_walk walk = cf_walk_begin(CF_MAX_GOROUTINES);
    struct goc_waiter *waiter = resource->last_waiter;
    while (addr != 0) {
        if (waiter == NULL || waiter->sudog != addr)
            CF_TRY(find_waiter(queues, addr, &waiter));
        enum cf_status status = cf_walk_step(&walk, addr);
        if (status == CF_OK && waiter == NULL)
            status = skip_unknown_sudog(queues, resource, &addr);
        else if (waiter != NULL && (waiter->queued || waiter->resource != resource))
            status = CF_INVALID;
        queues->waits->incomplete |= status != CF_OK;
        if (status != CF_OK)
            return cf_damage_note(queues->rt->query->damage, status, addr, "a queue of waiting goroutines");
        if (waiter != NULL) {
            waiter->op = op;
            waiter->value = op == GOC_OP_SEND ? waiter->value : 0;
            addr = waiter->next_sudog;
            struct goc_waiter *next = waiter->next;
            enqueue(waiter);
            waiter = next;
        }
    }
    return CF_OK;
}

static enum cf_status follow_semaphore(struct goc_queues *queues, struct goc_waiter *waiter)
{
    while (waiter != NULL && !waiter->queued && !has_list(waiter->resource)) {
        struct goc_waiter *next = waiter->next;
        if (next == NULL && waiter->next_sudog != 0)
            CF_TRY(find_waiter(queues, waiter->next_sudog, &next));
        enqueue(waiter);
        waiter = next;
    }
    return CF_OK;
}

/* A case that its channel or Cond no longer lists means that the goroutine is being woken. */
static void drop_unqueued_cases(struct goc_blocked *blocked)
{
    for (struct goc_waiter **link = &blocked->cases; *link != NULL;) {
        if (!(*link)->queued && !has_list((*link)->resource))
            enqueue(*link); /* alone on its semaphore */
        if ((*link)->queued) {
            link = &(*link)->next_case;
        } else {
            *link = (*link)->next_case;
            blocked->parked = false;
        }
    }
    blocked->parked &= blocked->cases != NULL;
}

enum cf_status goc_queues_fill(struct goc_queues *queues)
{
    CF_EACH (item, &queues->waits->resources) {
        struct goc_resource *resource = *item;
        if (resource->kind == GOC_WAIT_COND)
            CF_TRY(follow_list(queues, resource, resource->cond.first_waiter, GOC_OP_WAIT));
        if (resource->kind == GOC_WAIT_CHANNEL) {
            CF_TRY(follow_list(queues, resource, resource->channel.first_sender, GOC_OP_SEND));
            CF_TRY(follow_list(queues, resource, resource->channel.first_receiver, GOC_OP_RECEIVE));
        }
    }
    CF_EACH (leader, &queues->leaders)
        CF_TRY(follow_semaphore(queues, *leader));
    for (size_t i = 0; i < queues->waits->g_count; i++)
        drop_unqueued_cases(&queues->waits->blocked[i]);
    return CF_OK;
}

enum cf_status goc_add_resource(struct goc_queues *queues, const struct goc_resource *resource, cf_addr key,
                                struct goc_resource **out)
{
    struct cf_arena *arena = queues->rt->query->arena;
    struct goc_resource *copy = CF_NEW(arena, struct goc_resource, 1);
    if (copy == NULL)
        return CF_NO_MEMORY;
    *copy = *resource;
    if (key != 0)
        CF_TRY(cf_map_put(arena, &queues->waits->by_address, key, copy));
    *out = copy;
    return CF_PUSH(arena, &queues->waits->resources, copy);
}

void goc_move_waiter(struct goc_resource *from, struct goc_resource *to, enum goc_wait_op op)
{
    struct goc_waiter *waiter = from->waiters;
    from->waiters = from->last_waiter = NULL;
    from->waiter_count = 0;
    waiter->resource = to;
    waiter->op = op;
    enqueue(waiter);
}
