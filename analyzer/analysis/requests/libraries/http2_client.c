#include "analyzer/analysis/requests/libraries/http2_client.h"

#include "analyzer/runtime/data/maps.h"
#include "analyzer/runtime/heap/conform.h"

#define READ_BODY GOC_HTTP2("", "transportResponseBody.Read")
#define READ_LOOP GOC_HTTP2("(*", "ClientConn).readLoop")
#define DO_REQUEST GOC_HTTP2("(*", "clientStream).doRequest")

static const struct goc_object_spec conn_spec = { GOC_HTTP2_CONN, GOC_HTTP2("", "ClientConn"), { "tconn" } };
static const struct goc_object_spec stream_spec = {
    GOC_HTTP2_CONN "|" READ_BODY "|" DO_REQUEST, GOC_HTTP2("", "clientStream"), { "cc.tconn" }, .may_be_field = true
};

/* The pool of a Transport of net/http, or else of x/net's own. */
static enum cf_status find_pool(struct goc_service_reader *reader, struct goc_value conn,
                                const struct goc_connection *socket, struct goc_pool **out)
{
    struct goc_value transport = goc_referent(goc_follow(conn, "t.t1.t|t.t1"));
    return goc_pool_of(reader, GOC_POOL_HTTP2, transport.status == CF_OK ? transport : goc_follow(conn, "t"),
                       socket != NULL ? socket->remote : NULL, out);
}

/* A stream's start and end both set lastActive, so every open stream is at least that old. */
static enum cf_status use_conn(struct goc_service_reader *reader, struct goc_value conn, struct goc_request *request)
{
    request->protocol = "HTTP/2";
    request->connection = goc_connection_in(goc_follow(conn, "tconn"));
    request->age = goc_age_at_least(reader, request->goroutine, goc_unix_time(goc_follow(conn, "lastActive")));
    return find_pool(reader, conn, request->connection, &request->pool);
}

enum cf_status goc_read_http2_call(struct goc_service_reader *reader, struct goc_request *request)
{
    struct goc_value stream = goc_object_on_stack(reader->rt, request->goroutine, &stream_spec);
    int64_t id;
    request->stage = GOC_STAGE_AWAITING;
    if (stream.status != CF_OK)
        return use_conn(reader, goc_object_on_stack(reader->rt, request->goroutine, &conn_spec), request);
    CF_TRY(cf_map_put(reader->arena, &reader->streams, stream.addr, reader));
    /* It gets its number once the connection has room for it. */
    if (goc_follow_int(stream, "ID", &id) == CF_OK && id == 0)
        request->stage = GOC_STAGE_CONNECTING;
    return use_conn(reader, goc_follow(stream, "cc"), request);
}

/* From Go 1.27 a stream is a field of its request. Before, it is an object of its own. */
static struct goc_value object_of(struct goc_value stream)
{
    struct goc_field field;
    const struct goc_type *outer = cf_has_prefix(stream.type->name, "net/http/internal/")
                                       ? goc_type_named(stream.rt->types, "net/http/internal/http2.ClientRequest")
                                       : NULL;
    if (goc_find_field(outer, "stream", &field) != CF_OK)
        return stream;
    cf_addr start = stream.addr - field.offset;
    return goc_value_at(stream.rt, goc_object_conforms(stream.rt, outer, start) ? outer : NULL, start);
}

/* Of a stream whose response has come. */
static enum cf_status read_answered(struct goc_service_reader *reader, struct goc_value stream,
                                    struct goc_request *request)
{
    struct goc_value object = object_of(stream);
    struct goc_value req = object.type == stream.type ? goc_follow(stream, "res.Request") : object;
    CF_TRY(use_conn(reader, goc_follow(stream, "cc"), request));
    if (goc_read_client_request(reader, req, request) != CF_OK)
        request->context = goc_follow(stream, "ctx");
    return CF_OK;
}

static enum cf_status read_body(struct goc_service_reader *reader, const struct goc_goroutine *goroutine)
{
    struct goc_request request = { GOC_HTTP_CLIENT, GOC_STAGE_STREAMING, goroutine };
    struct goc_value stream = goc_object_on_stack(reader->rt, goroutine, &stream_spec);
    CF_TRY(stream.status);
    CF_TRY(cf_map_put(reader->arena, &reader->streams, stream.addr, reader));
    CF_TRY(read_answered(reader, stream, &request));
    return goc_add_call(reader, request);
}

/* Each open stream has such a goroutine. It is of interest if the response has come and nobody reads it. */
static enum cf_status read_stream(struct goc_service_reader *reader, const struct goc_goroutine *caretaker)
{
    if (caretaker->status != GOC_STATUS_WAITING || !goc_blocked_of(reader->waits, caretaker->g)->selects)
        return CF_OK;
    struct goc_value stream = goc_object_on_stack(reader->rt, caretaker, &stream_spec);
    struct goc_value response = goc_referent(goc_follow(stream, "res"));
    if (response.status == CF_NIL || cf_map_get(&reader->streams, stream.addr) != NULL)
        return CF_OK;
    struct goc_request request = { GOC_HTTP_CLIENT, GOC_STAGE_UNREAD, caretaker };
    struct goc_value object = object_of(stream);
    int64_t has_ended;
    int64_t is_head;
    CF_TRY(response.status != CF_OK ? response.status : object.status);
    CF_TRY(goc_follow_int(stream, "readClosed", &has_ended));
    CF_TRY(goc_follow_int(stream, "isHead", &is_head));
    /* Then the stream stays open only for the request's own body. */
    if (has_ended || is_head)
        return CF_OK;
    CF_TRY(read_answered(reader, stream, &request));
    struct goc_lease lease = { object.addr, "Body", .caretaker = caretaker };
    return goc_add_open_body(reader, request, (struct goc_open_body){ NULL, lease, goc_follow_addr(stream, "cc") });
}

/* Past the server's limit on streams a client dials again, unless it is told to be strict. */
static enum cf_status read_connection(struct goc_service_reader *reader, const struct goc_goroutine *loop)
{
    struct goc_value conn = goc_object_on_stack(reader->rt, loop, &conn_spec);
    const struct goc_connection *socket = goc_connection_in(goc_follow(conn, "tconn"));
    struct goc_pool *pool;
    cf_addr map;
    uint64_t streams;
    int64_t max;
    int64_t strict;
    CF_TRY(goc_read_word(goc_follow(conn, "streams"), 0, &map));
    CF_TRY(goc_map_length(reader->rt, map, &streams));
    CF_TRY(goc_follow_int(conn, "maxConcurrentStreams", &max));
    CF_TRY(goc_follow_optional(conn, "strictMaxConcurrentStreams|t.StrictMaxConcurrentStreams", &strict));
    CF_TRY(streams <= UINT32_MAX && max <= UINT32_MAX ? find_pool(reader, conn, socket, &pool) : CF_INVALID);
    pool->connections++;
    pool->in_use += (int64_t)streams;
    pool->idle += streams == 0;
    pool->max += strict ? CF_MAX(max, 0) : 0;
    pool->last_return = CF_MAX(pool->last_return, goc_unix_time(goc_follow(conn, "lastActive")));
    return goc_add_connection(reader, socket);
}

const struct goc_library goc_http2_bodies_library = { "the HTTP/2 client", READ_BODY, read_body };
const struct goc_library goc_http2_streams_library = { "the HTTP/2 client", DO_REQUEST, read_stream };
const struct goc_library goc_http2_connections_library = { "the HTTP/2 client", READ_LOOP, read_connection };
