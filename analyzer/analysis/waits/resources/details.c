#include "analyzer/analysis/waits/resources/details.h"

#include "analyzer/analysis/names/names.h"
#include "analyzer/query/memo.h"
#include "analyzer/runtime/sched/timers.h"

/* Servers always have channels that no global leads to, so that search is kept short. */
enum {
    STEPS_FOR_CHANNELS = 3000,
    STEPS_FOR_LOCKS = 200000,
    MAX_NAMING_GOROUTINES = 64,
    WAITERS_FOR_NAMING = 2
};

/* Picks the goroutines whose variables may lead to `resource`. Gives the new length of `gs`. */
static size_t add_goroutines(const struct goc_resource *resource, const struct goc_g **gs, size_t count)
{
    const struct goc_waiter *waiter = resource->waiters;
    for (size_t i = 0; waiter != NULL && i < WAITERS_FOR_NAMING && count < MAX_NAMING_GOROUTINES;
         i++, waiter = waiter->next)
        gs[count++] = waiter->g;
    if (resource->owners != NULL && count < MAX_NAMING_GOROUTINES)
        gs[count++] = resource->owners->g;
    return count;
}

/* Variables cost more to read than globals, so they are tried only for deadlocks and for the types of package sync. */
static enum cf_status name_resources(struct goc_runtime *rt, const struct goc_waits *waits, struct cf_arena *scratch,
                                     struct goc_resource_details *details)
{
    const struct goc_g *gs[MAX_NAMING_GOROUTINES];
    struct goc_name_search search = { .steps = STEPS_FOR_CHANNELS, .goroutines = gs };
    search.queries = CF_NEW(scratch, struct goc_name_query, waits->resources.len + 1);
    if (search.queries == NULL)
        return CF_NO_MEMORY;
    CF_EACH (resource, &waits->resources) {
        if ((*resource)->kind > GOC_WAIT_CHANNEL)
            break;
        search.queries[search.query_count++] =
            (struct goc_name_query){ (*resource)->addr, goc_sync_type_name((*resource)->kind) };
        if ((*resource)->in_deadlock)
            search.goroutine_count = add_goroutines(*resource, gs, search.goroutine_count);
        if (goc_is_lock(*resource) || (*resource)->in_deadlock)
            search.steps = STEPS_FOR_LOCKS;
    }
    CF_EACH (resource, &waits->resources)
        if (goc_sync_type_name((*resource)->kind) != NULL && !(*resource)->in_deadlock)
            search.goroutine_count = add_goroutines(*resource, gs, search.goroutine_count);
    CF_TRY(goc_name_addresses(rt, &search));
    for (size_t i = 0; i < search.query_count; i++)
        details[i].name = search.queries[i].name;
    return CF_OK;
}

enum cf_status goc_name_waits_of(struct goc_runtime *rt, const struct goc_waits *waits, const goc_g_list *gs,
                                 struct goc_resource_details *details)
{
    struct goc_name_query queries[MAX_NAMING_GOROUTINES];
    const struct goc_resource *resources[MAX_NAMING_GOROUTINES];
    struct goc_name_search search = { queries, 0, STEPS_FOR_LOCKS, gs->items, CF_MIN(gs->len, MAX_NAMING_GOROUTINES) };
    CF_EACH (g, gs) {
        for (const struct goc_waiter *w = goc_blocked_of(waits, *g)->cases; w != NULL; w = w->next_case) {
            if (w->resource->kind > GOC_WAIT_CHANNEL || details[w->resource->index].name != NULL ||
                search.query_count == MAX_NAMING_GOROUTINES)
                continue;
            resources[search.query_count] = w->resource;
            queries[search.query_count++] =
                (struct goc_name_query){ w->resource->addr, goc_sync_type_name(w->resource->kind) };
        }
    }
    CF_TRY(search.query_count > 0 ? goc_name_addresses(rt, &search) : CF_OK);
    for (size_t i = 0; i < search.query_count; i++)
        if (queries[i].name != NULL)
            details[resources[i]->index].name = queries[i].name;
    return CF_OK;
}

struct channel_type {
    struct goc_query *query;
    const struct goc_type *element;
};

static enum cf_status spell_channel_type(void *input, void *result)
{
    const struct channel_type *type = input;
    const char **name = result;
    const char *element = type->element->name;
    *name = cf_arena_printf(type->query->arena, cf_has_prefix(element, "<-") ? "chan (%s)" : "chan %s", element);
    return *name != NULL ? CF_OK : CF_NO_MEMORY;
}

static const char *channel_type_name(struct goc_query *query, const struct goc_type *element)
{
    static const struct goc_memo memo = { sizeof(const char *), spell_channel_type };
    const char *const *name =
        goc_memo_at(query, &memo, (uintptr_t)element, &(struct channel_type){ query, element }, NULL);
    return name != NULL ? *name : NULL;
}

static const struct goc_connection *connection_of(struct goc_runtime *rt, const struct goc_resource *resource)
{
    const struct goc_connection *connection = goc_connection_of(rt, resource->waiters->g);
    return connection != NULL && connection->descriptor == resource->poll.fd ? connection : NULL;
}

static struct goc_resource_details details_of(struct goc_runtime *rt, const struct goc_resource *resource,
                                              struct goc_context context)
{
    struct goc_resource_details details = {
        .context = context.addr,
        .context_children = context.children,
        .due = context.addr != 0 ? context.deadline : resource->due,
    };
    if (resource->kind == GOC_WAIT_NETPOLL && resource->waiters != NULL)
        details.connection = connection_of(rt, resource);
    if (resource->kind == GOC_WAIT_CHANNEL)
        details.element = goc_type_of_descriptor(rt->types, resource->channel.elem_descriptor);
    details.type =
        details.element != NULL ? channel_type_name(rt->query, details.element) : goc_sync_type_name(resource->kind);
    details.time_left_known = goc_time_until(rt, details.due, &details.time_left);
    return details;
}

enum cf_status goc_find_details(struct goc_runtime *rt, const struct goc_waits *waits,
                                struct goc_resource_details *details)
{
    struct cf_arena scratch = { 0 };
    struct goc_context *contexts = CF_NEW(&scratch, struct goc_context, waits->resources.len + 1);
    enum cf_status status = contexts != NULL ? goc_find_contexts(rt, waits, contexts) : CF_NO_MEMORY;
    for (size_t i = 0; status == CF_OK && i < waits->resources.len; i++)
        details[i] = details_of(rt, waits->resources.items[i], contexts[i]);
    if (status == CF_OK)
        status = name_resources(rt, waits, &scratch, details);
    cf_arena_fini(&scratch);
    return status;
}
