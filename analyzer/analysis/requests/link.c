#include "analyzer/analysis/requests/link.h"

#include "analyzer/analysis/lookup/stack_contexts.h"
#include "analyzer/analysis/requests/libraries/http.h"

enum {
    MAX_ANCESTORS = 16
};

/* Goroutines that belong to a listener, a connection or a pool, whichever request happened to start them. */
#define HTTP1_PLUMBING "net/http.(*Server).Serve|net/http.(*conn).serve|net/http.(*connReader).backgroundRead"
#define TRANSPORT_PLUMBING "net/http.(*persistConn).readLoop|net/http.(*persistConn).writeLoop"
#define HTTP2_PLUMBING GOC_HTTP2("(*", "serverConn).") "|" GOC_HTTP2("(*", "ClientConn).readLoop")
#define SQL_PLUMBING "database/sql.(*DB).connectionOpener|database/sql.(*DB).connectionCleaner"
#define PLUMBING HTTP1_PLUMBING "|" TRANSPORT_PLUMBING "|" HTTP2_PLUMBING "|" SQL_PLUMBING

struct linker {
    struct goc_runtime *rt;
    struct goc_service *service;
    struct cf_map by_context; /* incoming requests, by the address of their canceller */
    bool is_indexed;
    bool *is_plumbing; /* parallel to the goroutines */
    struct cf_arena scratch;
};

/* `is_foreign` is set if the context is that of some other request to an HTTP server, one that has ended. */
static struct goc_request *request_of_context(const struct linker *l, struct goc_value context, bool *is_foreign)
{
    for (int i = 0; i < GOC_MAX_CONTEXT_CHAIN && context.status == CF_OK; i++, context = goc_parent_context(context)) {
        struct goc_request *request = cf_map_get(&l->by_context, context.addr);
        if (request != NULL)
            return request;
        *is_foreign |= goc_is_type(context, "context.valueCtx") &&
                       goc_is_type(goc_referent(goc_follow(context, "key")), "net/http.contextKey");
    }
    return NULL;
}

static struct goc_request *request_of_ancestor(const struct linker *l, const struct goc_goroutine *goroutine)
{
    for (int i = 0; i < MAX_ANCESTORS && goroutine != NULL && goroutine->parent_id != 0; i++) {
        goroutine = goc_goroutine_by_id(l->service->goroutines, goroutine->parent_id);
        if (goroutine != NULL && goc_work_of(l->service, goroutine)->serves != NULL)
            return goc_work_of(l->service, goroutine)->serves;
        if (goroutine != NULL && l->is_plumbing[goroutine - l->service->goroutines->items])
            break;
    }
    return NULL;
}

/* Most servers have nothing to look up, so the index is made on first use. */
static enum cf_status index_contexts(struct linker *l)
{
    l->is_indexed = true;
    CF_EACH (request, &l->service->requests) {
        if (!goc_is_incoming(*request))
            continue;
        struct goc_value canceller = goc_canceller_of(goc_referent((*request)->context));
        if (canceller.status == CF_OK)
            CF_TRY(cf_map_put(&l->scratch, &l->by_context, canceller.addr, *request));
    }
    return CF_OK;
}

static enum cf_status link_by_context(struct linker *l, const struct goc_goroutine *goroutine, struct goc_value context,
                                      bool *is_foreign)
{
    struct goc_goroutine_work *work = goc_work_of(l->service, goroutine);
    if (work->serves != NULL || context.status != CF_OK)
        return CF_OK;
    CF_TRY(l->is_indexed ? CF_OK : index_contexts(l));
    if ((work->serves = request_of_context(l, context, is_foreign)) != NULL)
        work->link = GOC_LINK_CONTEXT;
    return CF_OK;
}

static enum cf_status link_goroutines(struct linker *l)
{
    const struct goc_goroutine_list *list = l->service->goroutines;
    for (const struct goc_goroutine *g = list->items; g < list->items + list->len; g++) {
        struct goc_goroutine_work *work = goc_work_of(l->service, g);
        bool is_foreign = false;
        if (work->link == GOC_LINK_GOROUTINE || g->system || l->is_plumbing[g - list->items])
            continue;
        CF_TRY(goc_spend(l->rt->query, 1));
        if (work->serves == NULL)
            CF_TRY(link_by_context(l, g, goc_context_of(l->rt, g), &is_foreign));
        if (work->serves == NULL && !is_foreign && (work->serves = request_of_ancestor(l, g)) != NULL)
            work->link = GOC_LINK_PARENT;
        if (work->serves != NULL)
            CF_TRY(CF_PUSH(l->rt->query->arena, &work->serves->workers, g));
    }
    return CF_OK;
}

static enum cf_status mark_plumbing(struct linker *l)
{
    const struct goc_goroutine_list *list = l->service->goroutines;
    if ((l->is_plumbing = CF_NEW(&l->scratch, bool, list->len)) == NULL)
        return CF_NO_MEMORY;
    CF_EACH (group, &list->groups)
        if (goc_call_among(l->rt, (*group)->stack, PLUMBING) != NULL)
            CF_EACH (member, &(*group)->members)
                l->is_plumbing[*member - list->items] = true;
    return CF_OK;
}

/* A call to this very process is as old as the request that it became, if the connection carries only one. */
static enum cf_status match_ends(struct linker *l)
{
    struct cf_map by_peer = { 0 };
    CF_EACH (request, &l->service->requests)
        if (goc_is_incoming(*request) && (*request)->peer != NULL)
            CF_TRY(cf_map_put(&l->scratch, &by_peer, cf_hash_text((*request)->peer), *request));
    CF_EACH (each, &l->service->requests) {
        struct goc_request *call = *each;
        const struct goc_connection *socket = goc_is_incoming(call) ? NULL : call->connection;
        const struct goc_request *served = socket != NULL && socket->local != NULL && socket->remote != NULL
                                               ? cf_map_get(&by_peer, cf_hash_text(socket->local))
                                               : NULL;
        if (served == NULL || served->connection == NULL || served->connection->local == NULL ||
            strcmp(served->connection->local, socket->remote) != 0)
            continue;
        call->served_here = true;
        if (served->protocol != NULL && strcmp(served->protocol, "HTTP/1") == 0)
            call->age = CF_MAX(call->age, served->age);
    }
    return CF_OK;
}

static enum cf_status link_all(struct linker *l)
{
    struct goc_service *service = l->service;
    size_t incoming = 0;
    CF_EACH (request, &service->requests) {
        if (!goc_is_incoming(*request))
            continue;
        incoming++;
        struct goc_goroutine_work *work = goc_work_of(service, (*request)->goroutine);
        work->serves = *request;
        work->link = GOC_LINK_GOROUTINE;
    }
    if (incoming == 0)
        return CF_OK;
    bool is_foreign = false;
    CF_EACH (call, &service->requests)
        if (!goc_is_incoming(*call) && (*call)->stage != GOC_STAGE_UNREAD)
            CF_TRY(link_by_context(l, (*call)->goroutine, goc_referent((*call)->context), &is_foreign));
    CF_TRY(mark_plumbing(l));
    CF_TRY(link_goroutines(l));
    if (incoming == service->requests.len)
        return CF_OK;
    CF_EACH (call, &service->requests) {
        struct goc_request *parent = goc_is_incoming(*call) ? NULL : goc_work_of(service, (*call)->goroutine)->serves;
        (*call)->parent = parent;
        if (parent != NULL && goc_work_of(service, (*call)->goroutine)->link != GOC_LINK_PARENT)
            parent->age = CF_MAX(parent->age, (*call)->age);
        CF_TRY(parent != NULL ? CF_PUSH(l->rt->query->arena, &parent->calls, *call) : CF_OK);
    }
    return match_ends(l);
}

enum cf_status goc_link_requests(struct goc_runtime *rt, struct goc_service *service)
{
    struct linker linker = { rt, service };
    enum cf_status status = link_all(&linker);
    cf_arena_fini(&linker.scratch);
    return status;
}
