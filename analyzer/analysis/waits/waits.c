#include "analyzer/analysis/waits/stages.h"

/* Servers always have channels that no global leads to, so that search is kept short. */
enum {
    STEPS_FOR_CHANNELS = 3000,
    STEPS_FOR_LOCKS = 200000,
    MAX_NAMING_GOROUTINES = 64,
    WAITERS_FOR_NAMING = 2
};

struct result {
    struct goc_waits waits;
    enum cf_status status;
    bool found;
    bool named;
};

static const char *const type_names[GOC_WAIT_KIND_COUNT] = {
    [GOC_WAIT_MUTEX] = "sync.Mutex",     [GOC_WAIT_RWMUTEX] = "sync.RWMutex", [GOC_WAIT_ONCE] = "sync.Once",
    [GOC_WAIT_GROUP] = "sync.WaitGroup", [GOC_WAIT_COND] = "sync.Cond",
};

static enum cf_status find_waits(struct goc_target *target, struct goc_waits *waits)
{
    CF_TRY(goc_collect_resources(target->rt, waits));
    CF_TRY(goc_infer_holders(target->rt, waits));
    return goc_find_deadlocks(target, waits);
}

static struct result *result_of(struct goc_target *target)
{
    static const struct goc_memo memo = { sizeof(struct result), NULL };
    struct result *result = target->rt != NULL ? goc_memo_get(target->rt->query, &memo, target->rt, NULL) : NULL;
    if (result != NULL && !result->found) {
        result->found = true;
        result->status = find_waits(target, &result->waits);
    }
    return result != NULL && result->status == CF_OK ? result : NULL;
}

const struct goc_waits *goc_waits(struct goc_target *target)
{
    const struct result *result = result_of(target);
    return result != NULL ? &result->waits : NULL;
}

/* Variables cost the most to read, so they are tried only for locks, their kin and deadlocks. */
static size_t add_owners(const struct goc_resource *resource, const struct goc_g **owners, size_t count)
{
    const struct goc_waiter *waiter = resource->waiters;
    for (size_t i = 0; waiter != NULL && i < WAITERS_FOR_NAMING && count < MAX_NAMING_GOROUTINES;
         i++, waiter = waiter->next)
        owners[count++] = waiter->g;
    if (resource->holders != NULL && count < MAX_NAMING_GOROUTINES)
        owners[count++] = resource->holders->g;
    return count;
}

static enum cf_status name_resources(struct goc_runtime *rt, const struct goc_waits *waits)
{
    const struct goc_g *owners[MAX_NAMING_GOROUTINES];
    struct goc_name_search search = { .steps = STEPS_FOR_CHANNELS, .goroutines = owners };
    search.queries = CF_NEW(rt->query->arena, struct goc_name_query, waits->resources.len + 1);
    if (search.queries == NULL)
        return CF_NO_MEMORY;
    CF_EACH (resource, &waits->resources) {
        if ((*resource)->kind > GOC_WAIT_CHANNEL)
            break;
        search.queries[search.query_count++] =
            (struct goc_name_query){ (*resource)->addr, type_names[(*resource)->kind] };
        if ((*resource)->in_deadlock)
            search.goroutine_count = add_owners(*resource, owners, search.goroutine_count);
        if (goc_is_lock(*resource) || (*resource)->in_deadlock)
            search.steps = STEPS_FOR_LOCKS;
    }
    CF_EACH (resource, &waits->resources)
        if (type_names[(*resource)->kind] != NULL && !(*resource)->in_deadlock)
            search.goroutine_count = add_owners(*resource, owners, search.goroutine_count);
    CF_TRY(goc_name_addresses(rt, &search));
    for (size_t i = 0; i < search.query_count; i++)
        waits->resources.items[i]->name = search.queries[i].name;
    return CF_OK;
}

const struct goc_waits *goc_name_waits(struct goc_target *target)
{
    struct result *result = result_of(target);
    if (result != NULL && !result->named) {
        result->named = true;
        result->status = goc_find_contexts(target->rt, &result->waits);
        if (result->status == CF_OK)
            result->status = name_resources(target->rt, &result->waits);
    }
    return goc_waits(target);
}

bool goc_duty_serves(enum goc_duty duty, enum goc_wait_op op)
{
    switch (duty) {
    case GOC_DUTY_UNLOCK:
        return op == GOC_OP_LOCK || op == GOC_OP_READ_LOCK;
    case GOC_DUTY_READ_UNLOCK:
        return op == GOC_OP_DRAIN;
    case GOC_DUTY_DONE:
        return op == GOC_OP_WAIT;
    default:
        return op == (duty == GOC_DUTY_RECEIVE ? GOC_OP_SEND : GOC_OP_RECEIVE);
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

const char *goc_resource_type(struct goc_runtime *rt, const struct goc_resource *resource)
{
    static const struct goc_memo memo = { sizeof(struct cf_map), NULL };
    if (resource->kind != GOC_WAIT_CHANNEL)
        return type_names[resource->kind];
    struct cf_map *names = goc_memo_get(rt->query, &memo, rt, NULL);
    const struct goc_type *elem = goc_type_of_descriptor(rt->types, resource->channel.elem_descriptor);
    const char *name = names != NULL && elem != NULL ? cf_map_get(names, (uintptr_t)elem) : NULL;
    if (name != NULL || names == NULL || elem == NULL)
        return name;
    name = cf_arena_printf(rt->query->arena, cf_has_prefix(elem->name, "<-") ? "chan (%s)" : "chan %s", elem->name);
    return name != NULL && cf_map_put(rt->query->arena, names, (uintptr_t)elem, name) == CF_OK ? name : NULL;
}
