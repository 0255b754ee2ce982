/* The HTTP/2 server of net/http and golang.org/x/net/http2. */
#include "analyzer/analysis/requests/libraries/http.h"
#include "analyzer/query/hint.h"
#include "analyzer/runtime/sched/timers.h"

#define RUN_HANDLER GOC_HTTP2("(*", "serverConn).runHandler")

static const struct goc_object_spec writer_spec = { RUN_HANDLER,
                                                    GOC_HTTP2("", "responseWriter"),
                                                    { "rws.stream.sc.conn", "rws.req.Method" },
                                                    .ahead = { "rws.req.Method", "rws.req.RequestURI",
                                                               "rws.stream.sc" } };

/* The timers of ReadTimeout and WriteTimeout, by the address of their stream. */
struct timeouts {
    struct cf_map read;
    struct cf_map write;
};

/* A deadline that a handler has set tells nothing, so a program that can do so gets none of that kind. */
static enum cf_status index_timeouts(struct goc_runtime *rt, const char *callback, const char *setter,
                                     struct cf_map *out)
{
    struct goc_func func;
    CF_EACH (timer, &goc_timers(rt)->all) {
        cf_addr stream;
        if (timer->when > 0 && goc_function_matches(timer->function, callback) &&
            cf_mem_word(rt->mem, timer->argument + rt->mem->word_size, &stream) == CF_OK)
            CF_TRY(cf_map_put(rt->query->arena, out, stream, timer));
    }
    if (out->len > 0 && goc_func_named(rt->program, setter, &func))
        *out = (struct cf_map){ 0 };
    return CF_OK;
}

static enum cf_status find_timeouts(void *input, void *result)
{
    struct timeouts *timeouts = result;
    CF_TRY(index_timeouts(input, GOC_HTTP2("(*", "stream).onReadTimeout-fm"),
                          "net/http.(*ResponseController).SetReadDeadline", &timeouts->read));
    return index_timeouts(input, GOC_HTTP2("(*", "stream).onWriteTimeout-fm"),
                          "net/http.(*ResponseController).SetWriteDeadline", &timeouts->write);
}

/* A stream's timeouts start with it, so what has run off one is its age. 0 if it has none. */
static int64_t age_by_timeout(const struct goc_service_reader *reader, struct goc_value stream)
{
    static const struct goc_memo memo = { sizeof(struct timeouts), find_timeouts };
    const struct timeouts *timeouts = goc_memo_get(reader->rt->query, &memo, reader->rt, NULL);
    if (timeouts == NULL)
        return 0;
    const struct goc_timer *write = cf_map_get(&timeouts->write, stream.addr);
    const struct goc_timer *timer = write != NULL ? write : cf_map_get(&timeouts->read, stream.addr);
    const char *path =
        write != NULL ? "sc.hs.s.WriteTimeout|sc.hs.WriteTimeout" : "sc.hs.s.ReadTimeout|sc.hs.ReadTimeout";
    int64_t timeout;
    if (timer == NULL || reader->monotonic_now == 0 || goc_follow_int(stream, path, &timeout) != CF_OK ||
        timeout <= 0 || timeout > timer->when)
        return 0;
    return CF_MAX(reader->monotonic_now - (timer->when - timeout), 1);
}

/* Since the server can send pings, from Go 1.24, the goroutine that starts the handlers notes when it last read. */
static int64_t last_frame_time(struct goc_service_reader *reader, const struct goc_goroutine *handler,
                               struct goc_value stream)
{
    static const struct goc_hint_kind kind = { sizeof(int64_t) };
    const struct goc_goroutine *loop = goc_goroutine_by_id(reader->service->goroutines, handler->parent_id);
    if (loop == NULL || loop->status != GOC_STATUS_WAITING || goc_follow(stream, "sc.readIdleTimer").status != CF_OK)
        return 0;
    int64_t *time = goc_hint_at(reader->rt->query, &kind, loop->id);
    if (time != NULL && *time == 0)
        *time = goc_time_in_frame(reader->rt, loop, GOC_SERVE_HTTP2, reader->service->now);
    return time != NULL ? *time : 0;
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
    struct goc_value stream = goc_referent(goc_follow(state, "stream"));
    request.context = goc_follow(stream, "ctx");
    request.age = age_by_timeout(reader, stream);
    if (request.age == 0)
        request.age = goc_age_at_least(reader, goroutine, last_frame_time(reader, goroutine, stream));
    return goc_add_served(reader, goc_follow(state, "req"), request);
}

const struct goc_library goc_http2_server_library = { "the HTTP/2 server", RUN_HANDLER, read_http2,
                                                      .object = &writer_spec };
