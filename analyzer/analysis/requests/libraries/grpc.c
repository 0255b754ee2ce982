/* The server and the client of grpc-go. */
#include "analyzer/analysis/requests/libraries/library.h"

#define GRPC "google.golang.org/grpc."
#define TRANSPORT "google.golang.org/grpc/internal/transport."
#define PROCESS GRPC "(*Server).processUnaryRPC|" GRPC "(*Server).processStreamingRPC|" GRPC "(*Server).processRPC"
#define CLIENT_STREAM GRPC "(*clientStream)."
#define NEW_STREAM GRPC "newClientStream"

enum {
    METHOD_OF_NEW_STREAM = 4 /* after ctx, desc and cc */
};

/* Version 1.69 split ServerStream off. */
static const struct goc_object_spec server_stream_spec = { PROCESS "|" GRPC "(*Server).handleStream",
                                                           TRANSPORT "ServerStream|" TRANSPORT "Stream",
                                                           { "st", "method" } };
static const struct goc_object_spec client_stream_spec = { CLIENT_STREAM "|" GRPC "newClientStreamWithParams",
                                                           GRPC "clientStream",
                                                           { "cc", "callHdr.Method" } };

static enum cf_status read_server(struct goc_service_reader *reader, const struct goc_goroutine *goroutine)
{
    struct goc_value stream = goc_object_on_stack(reader->rt, goroutine, &server_stream_spec);
    struct goc_request request = { GOC_GRPC_SERVER, GOC_STAGE_SERVING, goroutine, "HTTP/2" };
    CF_TRY(goc_require_text(stream, "method", &request.url));
    request.method = request.url;
    request.connection = goc_connection_in(goc_follow(stream, "st.conn"));
    request.peer = goc_follow_text(stream, "st.req.RemoteAddr"); /* under Server.ServeHTTP */
    int64_t last_read;
    CF_TRY(goc_follow_optional(stream, "st.lastRead", &last_read));
    request.age = goc_age_at_least(reader, goroutine, last_read);
    request.context = goc_follow(stream, "ctx");
    return goc_add_request(reader, request, NULL);
}

static enum cf_status read_client(struct goc_service_reader *reader, const struct goc_goroutine *goroutine)
{
    struct goc_request request = { GOC_GRPC_CLIENT, GOC_STAGE_CONNECTING, goroutine, "HTTP/2" };
    struct goc_value stream = goc_object_on_stack(reader->rt, goroutine, &client_stream_spec);
    bool is_new = goc_is_in(reader, goroutine, NEW_STREAM);
    if (stream.status != CF_OK && is_new)
        request.url = goc_string_argument(reader->rt, goroutine, NEW_STREAM, METHOD_OF_NEW_STREAM);
    if (request.url == NULL)
        CF_TRY(goc_require_text(stream, "callHdr.Method", &request.url));
    request.method = request.url;
    if (!is_new) {
        int64_t streams;
        CF_TRY(goc_follow_int(stream, "desc.ServerStreams", &streams));
        request.stage = streams ? GOC_STAGE_STREAMING : GOC_STAGE_AWAITING;
    }
    request.connection = goc_connection_in(goc_follow(stream, "attempt.transport.conn|attempt.t.conn"));
    request.peer = request.connection == NULL ? goc_follow_text(stream, "callHdr.Host") : NULL;
    request.age = goc_age_since(reader, goc_unix_time(goc_follow(stream, "attempt.beginTime")));
    request.context = goc_follow(stream, "ctx");
    return goc_add_request(reader, request, NULL);
}

const struct goc_library goc_grpc_server_library = { "grpc-go's server", PROCESS, read_server };
const struct goc_library goc_grpc_client_library = { "grpc-go's client",
                                                     CLIENT_STREAM "RecvMsg|" CLIENT_STREAM "SendMsg|" CLIENT_STREAM
                                                                   "Header|" NEW_STREAM,
                                                     read_client };
