#include "analyzer/analysis/requests/libraries/http.h"

#include "analyzer/values/format/network.h"

/* A handler may have changed the URL, but not the target that the client sent. */
enum cf_status goc_add_served(struct goc_service_reader *reader, struct goc_value req, struct goc_request request)
{
    CF_TRY(goc_require_text(req, "Method", &request.method));
    CF_TRY(goc_require_text(req, "RequestURI", &request.url));
    request.header = goc_follow(req, "Header");
    return goc_add_request(reader, request, NULL);
}

enum cf_status goc_read_client_request(struct goc_service_reader *reader, struct goc_value req,
                                       struct goc_request *request)
{
    struct cf_text url = cf_text_begin(reader->arena);
    CF_TRY(goc_require_text(req, "Method", &request->method));
    CF_TRY(goc_append_url(goc_referent(goc_follow(req, "URL")), false, &url));
    request->method = request->method != NULL ? request->method : "GET";
    request->url = cf_text_finish(&url);
    request->context = goc_follow(req, "ctx|Context");
    request->header = goc_follow(req, "Header");
    if (request->connection == NULL || request->connection->remote == NULL)
        request->peer = goc_follow_text(req, "URL.Host");
    return CF_OK;
}

enum cf_status goc_add_call(struct goc_service_reader *reader, struct goc_request request)
{
    struct goc_request *added;
    CF_TRY(goc_add_request(reader, request, &added));
    if (added->pool == NULL || added->stage == GOC_STAGE_CONNECTING)
        return CF_OK;
    struct goc_lease lease = { .through = "call", .holder = added->goroutine, .request = added, .reachable = true };
    return CF_PUSH(reader->arena, &added->pool->leases, lease);
}

enum cf_status goc_add_open_body(struct goc_service_reader *reader, struct goc_request request,
                                 struct goc_open_body body)
{
    CF_TRY(goc_add_request(reader, request, &body.request));
    body.lease.request = body.request;
    return CF_PUSH(reader->arena, &reader->service->bodies, body);
}

static bool accept_body(struct goc_runtime *rt, void *target, struct goc_reference reference)
{
    (void)rt;
    struct goc_lease *lease = target;
    lease->reachable = true;
    lease->holder = reference.goroutine;
    return true;
}

/* A goroutine that waits for the body's socket is reading it. */
static enum cf_status find_readers(struct goc_service_reader *reader, struct cf_arena *scratch)
{
    const struct goc_service *service = reader->service;
    struct cf_map by_socket = { 0 };
    CF_EACH (body, &service->bodies)
        if (body->request->connection != NULL)
            CF_TRY(cf_map_put(scratch, &by_socket, body->request->connection->addr, body));
    for (size_t i = 0; i < service->goroutines->len; i++) {
        const struct goc_goroutine *goroutine = &service->goroutines->items[i];
        const struct goc_connection *socket = service->work[i].connection;
        struct goc_open_body *body = socket != NULL ? cf_map_get(&by_socket, socket->addr) : NULL;
        if (body == NULL || !goc_is_in(reader, goroutine, "net/http.(*bodyEOFSignal).Read"))
            continue;
        body->request->goroutine = body->lease.holder = goroutine;
        body->request->stage = GOC_STAGE_STREAMING;
        body->lease.reachable = true;
    }
    return CF_OK;
}

/* Only a body leads to its channel or stream, apart from the connection, the caretaker and its sudogs. */
static enum cf_status search_holders(struct goc_service_reader *reader, struct cf_arena *scratch)
{
    struct goc_holder_search search = { .accept = accept_body };
    CF_TRY(find_readers(reader, scratch));
    CF_EACH (body, &reader->service->bodies) {
        const struct goc_goroutine *caretaker = body->lease.caretaker;
        if (!body->lease.reachable)
            CF_TRY(cf_map_put(scratch, &search.targets, body->lease.addr, &body->lease));
        CF_TRY(cf_map_put(scratch, &search.ignored, caretaker->id, caretaker));
        CF_TRY(cf_map_put(scratch, &search.barriers, body->conn, body));
        for (const struct goc_waiter *w = goc_blocked_of(reader->waits, caretaker->g)->cases; w != NULL;
             w = w->next_case)
            CF_TRY(cf_map_put(scratch, &search.barriers, w->sudog, w));
    }
    return goc_find_holders(reader->rt, &search, &reader->service->body_coverage);
}

enum cf_status goc_find_body_holders(struct goc_service_reader *reader)
{
    struct goc_service *service = reader->service;
    struct cf_arena scratch = { 0 };
    enum cf_status status = service->bodies.len > 0 ? search_holders(reader, &scratch) : CF_OK;
    cf_arena_fini(&scratch);
    CF_TRY(status);
    CF_EACH (body, &service->bodies) {
        body->lease.abandoned = !body->lease.reachable && service->body_coverage != GOC_COVERED_LITTLE;
        if (body->lease.holder != NULL)
            body->request->goroutine = body->lease.holder;
        body->request->pool->coverage = service->body_coverage;
        CF_TRY(CF_PUSH(reader->arena, &body->request->pool->leases, body->lease));
    }
    return CF_OK;
}
