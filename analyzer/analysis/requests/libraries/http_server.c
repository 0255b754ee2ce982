/* The HTTP/1 server of net/http. */
#include "analyzer/analysis/requests/libraries/http.h"
#include "analyzer/runtime/data/interface.h"

enum {
    STATE_BITS = 8, /* of conn.curState, below the Unix time of its last change */
    STATE_ACTIVE = 1
};

#define SERVE "net/http.(*conn).serve"

static const struct goc_object_spec conn_spec = { SERVE,
                                                  "net/http.conn",
                                                  { "server", "remoteAddr" },
                                                  .ahead = { "rwc.fd.pfd.Sysfd", "curState", "curReq.req.Method",
                                                             "curReq.req.RequestURI" } };

/* Package h2c takes a connection over in a handler. What that handles is no request, but the start of HTTP/2. */
static bool is_handling(const struct goc_service_reader *reader, const struct goc_goroutine *goroutine)
{
    const struct goc_call *innermost =
        goc_call_among(reader->rt, goroutine->stack,
                       "net/http.serverHandler.ServeHTTP|net/http.(*response).finishRequest|" GOC_SERVE_HTTP2);
    return innermost != NULL && !cf_has_suffix(innermost->location->symbol, ".serve");
}

static enum cf_status read_http1(struct goc_service_reader *reader, const struct goc_goroutine *goroutine)
{
    struct goc_value conn = goc_object_on_stack(reader->rt, goroutine, &conn_spec);
    /* It sets remoteAddr first of all. */
    if (conn.status != CF_OK && goroutine->status != GOC_STATUS_WAITING &&
        !goc_is_in(reader, goroutine, "net/http.serverHandler.ServeHTTP"))
        return CF_OK;
    struct goc_request request = { GOC_HTTP_SERVER, GOC_STAGE_SERVING, goroutine, "HTTP/1" };
    struct goc_value stream = goc_dynamic_value(goc_follow(conn, "rwc"));
    request.connection = goc_connection_in(stream);
    struct goc_value req = goc_referent(goc_follow(conn, "curReq.req"));
    if (req.status != CF_OK || !is_handling(reader, goroutine)) {
        CF_TRY(goc_add_connection(reader, request.connection));
        return req.status == CF_NIL ? CF_OK : req.status;
    }
    /* A wrapper, as for the PROXY protocol, may know of another peer than the socket does. */
    if (request.connection == NULL || !goc_is_type(stream, "*net.TCPConn"))
        CF_TRY(goc_require_text(conn, "remoteAddr", &request.peer));
    int64_t state;
    CF_TRY(goc_follow_optional(conn, "curState", &state));
    if ((state & ((1 << STATE_BITS) - 1)) == STATE_ACTIVE)
        request.age = goc_age_since(reader, goc_middle_of_second(state >> STATE_BITS));
    request.context = goc_follow(req, "ctx");
    return goc_add_served(reader, req, request);
}

const struct goc_library goc_http1_server_library = { "net/http's server", SERVE, read_http1, .object = &conn_spec };
