/* The clients of net/http and golang.org/x/net/http2: calls, the pools of a Transport, and bodies left open. */
#include "analyzer/analysis/requests/libraries/library.h"
#include "analyzer/runtime/heap/conform.h"
#include "analyzer/values/format/network.h"

#define ROUND_TRIP "net/http.(*Transport).roundTrip"
#define X_ROUND_TRIP "golang.org/x/net/http2.(*Transport).RoundTripOpt"
#define HTTP2_CONN                                                                                                     \
    "net/http.(*http2ClientConn).|net/http/internal/http2.(*ClientConn).|golang.org/x/net/http2.(*ClientConn)."
#define HTTP2_BODY                                                                                                     \
    "net/http.http2transportResponseBody.Read|net/http/internal/http2.transportResponseBody.Read|"                     \
    "golang.org/x/net/http2.transportResponseBody.Read"
#define READ_LOOP "net/http.(*persistConn).readLoop"

static const struct goc_object_spec request_spec = { ROUND_TRIP "|" X_ROUND_TRIP "|net/http.(*persistConn).roundTrip",
                                                     "net/http.Request",
                                                     { "URL.Host", "Header" } };
static const struct goc_object_spec transport_spec = { ROUND_TRIP, "net/http.Transport" };
static const struct goc_object_spec wish_spec = { "net/http.(*Transport).getConn",
                                                  "net/http.wantConn",
                                                  { "key.addr" } };
static const struct goc_object_spec conn_spec = { "net/http.(*persistConn).roundTrip|" READ_LOOP,
                                                  "net/http.persistConn",
                                                  { "t", "cacheKey.scheme" } };
static const struct goc_object_spec http2_conn_spec = {
    HTTP2_CONN,
    "net/http.http2ClientConn|net/http/internal/http2.ClientConn|golang.org/x/net/http2.ClientConn",
    { "tconn" }
};
static const struct goc_object_spec http2_stream_spec = {
    HTTP2_BODY,
    "net/http.http2clientStream|net/http/internal/http2.clientStream|golang.org/x/net/http2.clientStream",
    { "cc.tconn" },
    .may_be_field = true
};
/* The loop holds the first up to Go 1.22, and then the second, which embeds it. */
static const struct goc_object_spec answered_spec = { READ_LOOP,
                                                      "net/http.transportRequest|net/http.Request",
                                                      { "URL.Host", "Header" } };

static enum cf_status read_request(struct goc_service_reader *reader, struct goc_value req, struct goc_request *request)
{
    struct cf_text url = cf_text_begin(reader->arena);
    CF_TRY(goc_require_text(req, "Method", &request->method));
    CF_TRY(goc_append_url(goc_referent(goc_follow(req, "URL")), false, &url));
    request->method = request->method != NULL ? request->method : "GET";
    request->url = cf_text_finish(&url);
    request->context = goc_referent(goc_follow(req, "ctx|Context"));
    if (request->connection == NULL || request->connection->remote == NULL)
        request->peer = goc_follow_text(req, "URL.Host");
    return CF_OK;
}

static struct goc_pool *pool_of(struct goc_service_reader *reader, struct goc_value transport, struct goc_value key)
{
    transport = goc_referent(transport);
    struct goc_pool *pool = goc_has_address(transport) && key.status == CF_OK
                                ? goc_pool_at(reader, transport.addr, goc_follow_text(key, "addr"))
                                : NULL;
    if (pool != NULL)
        pool->max = CF_MAX(goc_follow_int(transport, "MaxConnsPerHost"), 0);
    return pool;
}

/* A stream's start and end both set lastActive, so every open stream is at least that old. */
static void use_http2_conn(struct goc_service_reader *reader, struct goc_value conn, struct goc_request *request)
{
    request->protocol = "HTTP/2";
    request->connection = goc_connection_in(goc_follow(conn, "tconn"));
    request->age = goc_age_at_least(reader, request->goroutine, goc_unix_time(goc_follow(conn, "lastActive")));
}

/* From Go 1.27 a stream is a field of its request. Before, its response leads there. */
static struct goc_value request_of_stream(struct goc_value stream)
{
    struct goc_value request = goc_follow(stream, "res.Request");
    struct goc_field field;
    const struct goc_type *outer = request.status == CF_NOT_FOUND
                                       ? goc_type_named(stream.rt->types, "net/http/internal/http2.ClientRequest")
                                       : NULL;
    if (goc_find_field(outer, "stream", &field) != CF_OK)
        return request;
    return goc_value_at(stream.rt, goc_object_conforms(stream.rt, outer, stream.addr - field.offset) ? outer : NULL,
                        stream.addr - field.offset);
}

static enum cf_status read_http2_body(struct goc_service_reader *reader, const struct goc_goroutine *goroutine)
{
    struct goc_request request = { GOC_HTTP_CLIENT, GOC_STAGE_STREAMING, goroutine };
    struct goc_value stream = goc_object_on_stack(reader->rt, goroutine, &http2_stream_spec);
    CF_TRY(stream.status);
    use_http2_conn(reader, goc_follow(stream, "cc"), &request);
    if (read_request(reader, request_of_stream(stream), &request) != CF_OK)
        request.context = goc_referent(goc_follow(stream, "ctx"));
    return goc_add_request(reader, request, NULL);
}

static enum cf_status read_call(struct goc_service_reader *reader, const struct goc_goroutine *goroutine)
{
    struct goc_runtime *rt = reader->rt;
    if (!goc_is_in(reader, goroutine, ROUND_TRIP "|" X_ROUND_TRIP))
        return read_http2_body(reader, goroutine);
    struct goc_request request = { GOC_HTTP_CLIENT, GOC_STAGE_SENDING, goroutine };
    struct goc_value conn = goc_object_on_stack(rt, goroutine, &conn_spec);
    if (goc_is_in(reader, goroutine, wish_spec.functions)) {
        request.stage = GOC_STAGE_CONNECTING;
        request.pool = pool_of(reader, goc_object_on_stack(rt, goroutine, &transport_spec),
                               goc_follow(goc_object_on_stack(rt, goroutine, &wish_spec), "key"));
    } else if (conn.status != CF_NOT_FOUND) {
        request.stage = GOC_STAGE_AWAITING;
        request.protocol = "HTTP/1";
        request.connection = goc_connection_in(goc_follow(conn, "conn"));
        request.pool = pool_of(reader, goc_follow(conn, "t"), goc_follow(conn, "cacheKey"));
    } else if ((conn = goc_object_on_stack(rt, goroutine, &http2_conn_spec)).status != CF_NOT_FOUND) {
        request.stage = GOC_STAGE_AWAITING;
        use_http2_conn(reader, conn, &request);
    }
    CF_TRY(read_request(reader, goc_object_on_stack(rt, goroutine, &request_spec), &request));
    struct goc_request *added;
    CF_TRY(goc_add_request(reader, request, &added));
    if (added->pool == NULL || added->stage != GOC_STAGE_AWAITING)
        return CF_OK;
    struct goc_lease lease = { .through = "call", .holder = goroutine, .request = added, .reachable = true };
    return CF_PUSH(reader->arena, &added->pool->leases, lease);
}

/* Reading a body to its end, or closing it, sends on the only buffered channel that the loop itself selects on. */
static cf_addr body_channel(const struct goc_service_reader *reader, const struct goc_goroutine *loop)
{
    const struct goc_blocked *blocked = goc_blocked_of(reader->waits, loop->g);
    const struct goc_call *call = goc_user_call(loop->stack);
    if (!blocked->parked || !blocked->selects || call == NULL ||
        !goc_function_matches(call->location->symbol, READ_LOOP))
        return 0;
    for (const struct goc_waiter *w = blocked->cases; w != NULL; w = w->next_case)
        if (w->resource->kind == GOC_WAIT_CHANNEL && w->op == GOC_OP_RECEIVE && w->resource->channel.cap > 0 &&
            !w->resource->has_timer)
            return w->resource->addr;
    return 0;
}

/* Each HTTP/1 connection of a Transport has one such loop. */
static enum cf_status read_connection(struct goc_service_reader *reader, const struct goc_goroutine *loop)
{
    struct goc_value conn = goc_object_on_stack(reader->rt, loop, &conn_spec);
    int64_t expected;
    CF_TRY(goc_read_int(goc_follow(conn, "numExpectedResponses"), &expected));
    struct goc_request request = { GOC_HTTP_CLIENT, GOC_STAGE_UNREAD, loop, "HTTP/1" };
    request.connection = goc_connection_in(goc_follow(conn, "conn"));
    request.pool = pool_of(reader, goc_follow(conn, "t"), goc_follow(conn, "cacheKey"));
    if (request.pool == NULL)
        return CF_NOT_FOUND;
    struct goc_open_body body = { .lease = { body_channel(reader, loop), "Body", .caretaker = loop },
                                  .conn = conn.addr };
    request.pool->in_use += expected > 0 || body.lease.addr != 0;
    request.pool->idle += expected <= 0 && body.lease.addr == 0;
    if (body.lease.addr == 0)
        return goc_add_connection(reader, request.connection);
    CF_TRY(read_request(reader, goc_object_on_stack(reader->rt, loop, &answered_spec), &request));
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

/* Only a body leads to that channel, apart from the loop and its sudogs. */
static enum cf_status find_body_holders(struct goc_service_reader *reader, struct cf_arena *scratch)
{
    struct goc_holder_search search = { .accept = accept_body };
    CF_TRY(find_readers(reader, scratch));
    CF_EACH (body, &reader->service->bodies) {
        const struct goc_goroutine *loop = body->lease.caretaker;
        if (!body->lease.reachable)
            CF_TRY(cf_map_put(scratch, &search.targets, body->lease.addr, &body->lease));
        CF_TRY(cf_map_put(scratch, &search.ignored, loop->id, loop));
        for (const struct goc_waiter *w = goc_blocked_of(reader->waits, loop->g)->cases; w != NULL; w = w->next_case)
            CF_TRY(cf_map_put(scratch, &search.barriers, w->sudog, w));
    }
    return goc_find_holders(reader->rt, &search, &reader->service->body_coverage);
}

static enum cf_status finish_bodies(struct goc_service_reader *reader)
{
    struct goc_service *service = reader->service;
    struct cf_arena scratch = { 0 };
    enum cf_status status = service->bodies.len > 0 ? find_body_holders(reader, &scratch) : CF_OK;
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

const struct goc_library goc_http_client_library = { "net/http's client", ROUND_TRIP "|" X_ROUND_TRIP "|" HTTP2_BODY,
                                                     read_call };
const struct goc_library goc_http_connections_library = { "http.Transport", READ_LOOP, read_connection, finish_bodies };
