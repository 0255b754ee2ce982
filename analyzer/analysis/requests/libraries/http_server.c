/* The servers of net/http and golang.org/x/net/http2. */
#include "analyzer/analysis/requests/libraries/library.h"

enum {
    STATE_BITS = 8, /* of conn.curState, below the Unix time of its last change */
    STATE_ACTIVE = 1
};

#define SERVE "net/http.(*conn).serve"
#define RUN_HANDLER                                                                                                    \
    "net/http.(*http2serverConn).runHandler|net/http/internal/http2.(*serverConn).runHandler|"                         \
    "golang.org/x/net/http2.(*serverConn).runHandler"

static const struct goc_object_spec conn_spec = { SERVE, "net/http.conn", { "server", "remoteAddr" } };
static const struct goc_object_spec writer_spec = {
    RUN_HANDLER,
    "net/http.http2responseWriter|net/http/internal/http2.responseWriter|golang.org/x/net/http2.responseWriter",
    { "rws.stream.sc.conn", "rws.req.Method" }
};

/* A handler may have changed the URL, but not the target that the client sent. */
static enum cf_status add(struct goc_service_reader *reader, struct goc_value req, struct goc_request request)
{
    CF_TRY(goc_require_text(req, "Method", &request.method));
    CF_TRY(goc_require_text(req, "RequestURI", &request.url));
    request.header = goc_follow(req, "Header");
    return goc_add_request(reader, request, NULL);
}

static enum cf_status read_http1(struct goc_service_reader *reader, const struct goc_goroutine *goroutine)
{
    struct goc_value conn = goc_object_on_stack(reader->rt, goroutine, &conn_spec);
    /* It sets remoteAddr first of all. */
    if (conn.status != CF_OK && goroutine->status != GOC_STATUS_WAITING &&
        !goc_is_in(reader, goroutine, "net/http.serverHandler.ServeHTTP"))
        return CF_OK;
    struct goc_request request = { GOC_HTTP_SERVER, GOC_STAGE_SERVING, goroutine, "HTTP/1" };
    request.connection = goc_connection_in(goc_follow(conn, "rwc"));
    CF_TRY(goc_add_connection(reader, request.connection));
    struct goc_value req = goc_referent(goc_follow(conn, "curReq.req"));
    if (req.status == CF_NIL ||
        !goc_is_in(reader, goroutine, "net/http.serverHandler.ServeHTTP|net/http.(*response).finishRequest"))
        return req.status == CF_NIL ? CF_OK : req.status;
    CF_TRY(goc_require_text(conn, "remoteAddr", &request.peer));
    int64_t state = goc_follow_int(conn, "curState");
    if ((state & ((1 << STATE_BITS) - 1)) == STATE_ACTIVE)
        request.age = goc_age_since(reader, goc_middle_of_second(state >> STATE_BITS));
    request.context = goc_referent(goc_follow(req, "ctx"));
    return add(reader, req, request);
}

static enum cf_status read_http2(struct goc_service_reader *reader, const struct goc_goroutine *goroutine)
{
    struct goc_value state = goc_follow(goc_object_on_stack(reader->rt, goroutine, &writer_spec), "rws");
    /* Its handler has returned, and the state is given back. */
    if (state.status != CF_OK && goroutine->status != GOC_STATUS_WAITING)
        return CF_OK;
    struct goc_request request = { GOC_HTTP_SERVER, GOC_STAGE_SERVING, goroutine, "HTTP/2" };
    CF_TRY(goc_require_text(state, "req.RemoteAddr", &request.peer));
    request.connection = goc_connection_in(goc_follow(state, "conn.conn"));
    request.context = goc_referent(goc_follow(state, "stream.ctx"));
    return add(reader, goc_follow(state, "req"), request);
}

const struct goc_library goc_http1_server_library = { "net/http's server", SERVE, read_http1 };
const struct goc_library goc_http2_server_library = { "the HTTP/2 server", RUN_HANDLER, read_http2 };
