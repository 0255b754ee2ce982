#include "analyzer/analysis/waits/model/model.h"

bool goc_release_wakes(enum goc_release_op release, enum goc_wait_op op)
{
    switch (release) {
    case GOC_RELEASE_UNLOCK:
        return op == GOC_OP_LOCK || op == GOC_OP_READ_LOCK;
    case GOC_RELEASE_READ_UNLOCK:
        return op == GOC_OP_DRAIN;
    case GOC_RELEASE_DONE:
        return op == GOC_OP_WAIT;
    case GOC_RELEASE_RECEIVE:
        return op == GOC_OP_SEND;
    default: /* a Cond's Signal counts as a send, and its Broadcast as a close */
        return op == GOC_OP_RECEIVE || op == GOC_OP_WAIT;
    }
}

const struct goc_g *goc_pending_writer(const struct goc_resource *resource)
{
    if (resource->kind != GOC_WAIT_RWMUTEX || !resource->rwmutex.writer_pending)
        return NULL;
    for (const struct goc_waiter *waiter = resource->waiters; waiter != NULL; waiter = waiter->next)
        if (waiter->op == GOC_OP_DRAIN)
            return waiter->g;
    return NULL;
}

bool goc_waits_on(const struct goc_waits *waits, const struct goc_g *g, const struct goc_resource *resource)
{
    const struct goc_waiter *waiter = goc_blocked_of(waits, g)->cases;
    while (waiter != NULL && waiter->resource != resource)
        waiter = waiter->next_case;
    return waiter != NULL;
}

const char *goc_sync_type_name(enum goc_wait_kind kind)
{
    static const char *const names[GOC_WAIT_KIND_COUNT] = {
        [GOC_WAIT_MUTEX] = "sync.Mutex", [GOC_WAIT_RWMUTEX] = "sync.RWMutex",
        [GOC_WAIT_ONCE] = "sync.Once",   [GOC_WAIT_GROUP] = "sync.WaitGroup",
        [GOC_WAIT_COND] = "sync.Cond",   [GOC_WAIT_WEIGHTED] = "golang.org/x/sync/semaphore.Weighted",
    };
    return names[kind];
}

enum cf_status goc_add_owner(struct cf_arena *arena, struct goc_waits *waits, const struct goc_wait_owner *owner)
{
    struct goc_wait_owner *copy = CF_NEW(arena, struct goc_wait_owner, 1);
    if (copy == NULL)
        return CF_NO_MEMORY;
    struct goc_blocked *blocked = &waits->blocked[goc_g_index(waits, owner->g)];
    *copy = *owner;
    copy->next = owner->resource->owners;
    copy->next_owned = blocked->owned;
    owner->resource->owners = blocked->owned = copy;
    return CF_OK;
}
