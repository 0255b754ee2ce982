#include "analyzer/report/common/frames.h"
#include "analyzer/report/requests/words.h"

void goc_describe_request(struct goc_sink *out, const struct goc_request *request)
{
    goc_put_name(out, "kind", goc_request_kind_name(request->kind));
    goc_put_count(out, "goroutine", request->goroutine->id);
    goc_put_name(out, "protocol", request->protocol);
    (goc_has_fixed_method(request) ? goc_put_name : goc_put_text)(out, "method", request->method);
    goc_put_text(out, "url", request->url);
    goc_put_text(out, "peer", request->peer);
    goc_put_int_if(out, "age_ns", request->age >= 0, request->age);
}

static void describe_call(struct goc_sink *out, const void *call)
{
    goc_describe_call(out, NULL, call);
}

static void describe_links(struct goc_sink *out, const struct goc_request *request)
{
    if (!goc_is_incoming(request)) {
        goc_put_text(out, "statement", request->statement);
        goc_put_count_if(out, "parent", request->parent != NULL, request->parent ? request->parent->goroutine->id : 0);
        goc_put_addr_if(out, "pool", request->pool != NULL, request->pool != NULL ? request->pool->addr : 0);
        return;
    }
    goc_begin_list(out, "workers");
    CF_EACH (worker, &request->workers)
        goc_put_count(out, NULL, (*worker)->id);
    goc_end_list(out);
    goc_begin_list(out, "calls");
    CF_EACH (call, &request->calls)
        goc_put_count(out, NULL, (*call)->goroutine->id);
    goc_end_list(out);
}

static void describe_route(struct goc_sink *out, const struct goc_requests_view *view, const struct goc_route *route)
{
    CF_EACH (member, &route->members) {
        const struct goc_request *request = *member;
        const struct goc_request_details *details = goc_details_of_request(view, request);
        const struct goc_call *call = goc_waiting_call(request->goroutine->stack);
        goc_begin_record(out, NULL);
        goc_describe_request(out, request);
        goc_put_text(out, "route", route->text);
        goc_put_name(out, "state", goc_request_state(request));
        goc_put_name(out, "waits_on", details->resource);
        if (call != NULL)
            goc_put_shared(out, "frame", call, describe_call);
        else
            goc_put_null(out, "frame");
        goc_put_int_if(out, "descriptor", request->connection != NULL,
                       request->connection != NULL ? request->connection->descriptor : 0);
        describe_links(out, request);
        goc_describe_context(out, details->context);
        goc_end_record(out);
    }
}

static void describe_pool(struct goc_sink *out, const struct goc_pool *pool, bool redact)
{
    static const char *const kinds[] = { [GOC_POOL_SQL] = "sql", [GOC_POOL_HTTP] = "http", [GOC_POOL_HTTP2] = "http2" };
    goc_begin_record(out, NULL);
    goc_put_name(out, "kind", kinds[pool->kind]);
    goc_put_name(out, "name", goc_pool_name(pool, redact));
    goc_put_addr(out, "address", pool->addr);
    goc_put_text(out, "host", pool->host);
    goc_put_int_if(out, "max", pool->max > 0, pool->max);
    goc_put_int(out, "in_use", pool->in_use);
    goc_put_int(out, "idle", pool->idle);
    goc_put_int(out, "connections", pool->connections);
    goc_put_count(out, "waiting", pool->waiters.len);
    goc_begin_list(out, "holders");
    CF_EACH (lease, &pool->leases) {
        goc_begin_record(out, NULL);
        goc_put_count_if(out, "goroutine", lease->holder != NULL, lease->holder != NULL ? lease->holder->id : 0);
        goc_put_name(out, "through", lease->through);
        goc_put_bool(out, "abandoned", lease->abandoned);
        goc_end_record(out);
    }
    goc_end_list(out);
    goc_end_record(out);
}

void goc_describe_service(const struct goc_report *report, const struct goc_requests_view *view, struct goc_sink *out)
{
    if (view == NULL) {
        goc_put_null(out, "requests");
        goc_put_null(out, "connections");
        goc_put_null(out, "pools");
        return;
    }
    goc_begin_list(out, "requests");
    CF_EACH (route, &view->routes.all)
        describe_route(out, view, *route);
    goc_end_list(out);
    goc_begin_list(out, "connections");
    CF_EACH (connection, &view->service->connections) {
        goc_begin_record(out, NULL);
        goc_put_int(out, "descriptor", (*connection)->descriptor);
        goc_describe_connection(out, *connection);
        goc_end_record(out);
    }
    goc_end_list(out);
    goc_begin_list(out, "pools");
    CF_EACH (pool, &view->service->pools)
        describe_pool(out, *pool, report->options->redact);
    goc_end_list(out);
}
