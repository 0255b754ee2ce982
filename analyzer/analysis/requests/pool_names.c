#include "analyzer/analysis/requests/pool_names.h"

#include "analyzer/analysis/lookup/receivers.h"
#include "analyzer/snapshot/authorship.h"

enum {
    NAMING_STEPS = 20000,
    MAX_NAMING_GOROUTINES = 32
};

/* A name costs a search, so a Transport gets one only when it is short of connections. */
static bool deserves_name(const struct goc_pool *pool)
{
    return pool->kind == GOC_POOL_SQL || goc_is_exhausted(pool);
}

/* Those that wait for a pool have come through its owner, so they are first. */
static size_t choose_namers(const struct goc_service *service, const struct goc_goroutine **out)
{
    size_t count = 0;
    CF_EACH (pool, &service->pools)
        if (count < MAX_NAMING_GOROUTINES && (*pool)->waiters.len > 0)
            out[count++] = (*pool)->waiters.items[0]->goroutine;
    CF_EACH (group, &service->goroutines->groups) {
        const struct goc_call *call = (*group)->waiting_call;
        if (count < MAX_NAMING_GOROUTINES && call != NULL && !goc_is_standard_location(call->location))
            out[count++] = (*group)->members.items[0];
    }
    return count;
}

enum cf_status goc_name_pools(struct goc_runtime *rt, struct goc_service *service)
{
    const struct goc_goroutine *namers[MAX_NAMING_GOROUTINES];
    const struct goc_g *gs[MAX_NAMING_GOROUTINES];
    struct goc_name_search search = { .steps = NAMING_STEPS, .goroutines = gs, .in_own_code = true };
    search.queries = CF_NEW(rt->query->arena, struct goc_name_query, service->pools.len + 1);
    if (search.queries == NULL)
        return CF_NO_MEMORY;
    CF_EACH (pool, &service->pools)
        if (deserves_name(*pool))
            search.queries[search.query_count++] = (struct goc_name_query){ (*pool)->addr, (*pool)->type };
    search.goroutine_count = search.query_count > 0 ? choose_namers(service, namers) : 0;
    for (size_t i = 0; i < search.goroutine_count; i++) {
        gs[i] = namers[i]->g;
        if (!goc_types_have_dwarf(rt->types))
            CF_TRY(goc_find_receivers(rt, namers[i], &search.objects));
    }
    CF_TRY(goc_name_addresses(rt, &search));
    size_t next = 0;
    CF_EACH (pool, &service->pools)
        if (deserves_name(*pool))
            (*pool)->name = search.queries[next++].name;
    return CF_OK;
}
