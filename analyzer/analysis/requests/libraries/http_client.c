/* The client of net/http: its calls, and the HTTP/1 connections of a Transport. */
#include "analyzer/analysis/requests/libraries/http2_client.h"

#define ROUND_TRIP "net/http.(*Transport).roundTrip"
#define X_ROUND_TRIP "golang.org/x/net/http2.(*Transport).RoundTripOpt"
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
/* The loop holds the first up to Go 1.22, and then the second, which embeds it. */
static const struct goc_object_spec answered_spec = { READ_LOOP,
                                                      "net/http.transportRequest|net/http.Request",
                                                      { "URL.Host", "Header" } };

static enum cf_status read_pool(struct goc_service_reader *reader, struct goc_value transport, struct goc_value key,
                                struct goc_pool **out)
{
    int64_t max;
    const char *host;
    CF_TRY(goc_follow_int(transport, "MaxConnsPerHost", &max));
    CF_TRY(goc_require_text(key, "addr", &host));
    CF_TRY(goc_pool_of(reader, GOC_POOL_HTTP, transport, host, out));
    (*out)->max = CF_MAX(max, 0);
    return CF_OK;
}

static enum cf_status read_call(struct goc_service_reader *reader, const struct goc_goroutine *goroutine)
{
    struct goc_runtime *rt = reader->rt;
    struct goc_request request = { GOC_HTTP_CLIENT, GOC_STAGE_SENDING, goroutine };
    struct goc_value conn = goc_object_on_stack(rt, goroutine, &conn_spec);
    enum cf_status status = CF_OK; /* a call is worth showing without its pool */
    if (goc_is_in(reader, goroutine, wish_spec.functions)) {
        request.stage = GOC_STAGE_CONNECTING;
        status = read_pool(reader, goc_object_on_stack(rt, goroutine, &transport_spec),
                           goc_follow(goc_object_on_stack(rt, goroutine, &wish_spec), "key"), &request.pool);
    } else if (conn.status != CF_NOT_FOUND) {
        request.stage = GOC_STAGE_AWAITING;
        request.protocol = "HTTP/1";
        request.connection = goc_connection_in(goc_follow(conn, "conn"));
        status = read_pool(reader, goc_follow(conn, "t"), goc_follow(conn, "cacheKey"), &request.pool);
    } else if (goc_is_in(reader, goroutine, GOC_HTTP2_CONN)) {
        status = goc_read_http2_call(reader, &request);
    }
    CF_TRY(status == CF_NO_MEMORY ? status : CF_OK);
    CF_TRY(goc_read_client_request(reader, goc_object_on_stack(rt, goroutine, &request_spec), &request));
    return goc_add_call(reader, request);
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
    CF_TRY(goc_follow_int(conn, "numExpectedResponses", &expected));
    struct goc_request request = { GOC_HTTP_CLIENT, GOC_STAGE_UNREAD, loop, "HTTP/1" };
    request.connection = goc_connection_in(goc_follow(conn, "conn"));
    CF_TRY(read_pool(reader, goc_follow(conn, "t"), goc_follow(conn, "cacheKey"), &request.pool));
    request.pool->connections++;
    request.pool->last_answer = CF_MAX(request.pool->last_answer, goc_unix_time(goc_follow(conn, "idleAt")));
    struct goc_open_body body = { .lease = { body_channel(reader, loop), "Body", .caretaker = loop },
                                  .conn = conn.addr };
    request.pool->in_use += expected > 0 || body.lease.addr != 0;
    request.pool->idle += expected <= 0 && body.lease.addr == 0;
    if (body.lease.addr == 0)
        return goc_add_connection(reader, request.connection);
    CF_TRY(goc_read_client_request(reader, goc_object_on_stack(reader->rt, loop, &answered_spec), &request));
    return goc_add_open_body(reader, request, body);
}

const struct goc_library goc_http_client_library = { "net/http's client", ROUND_TRIP "|" X_ROUND_TRIP, read_call };
const struct goc_library goc_http_connections_library = { "http.Transport", READ_LOOP, read_connection,
                                                          goc_find_body_holders };
