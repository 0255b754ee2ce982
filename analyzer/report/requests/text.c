#include "analyzer/report/common/frames.h"
#include "analyzer/report/requests/words.h"

#include <inttypes.h>

enum {
    CALLS_SHOWN = 4,
    IDS_SHOWN = 6,
    POOLS_IN_DIGEST = 3,
    USUAL_POOLS = 50
};

static void say_position(struct goc_doc *doc, const struct goc_request *request, const char *resource)
{
    const struct goc_call *call = goc_waiting_call(request->goroutine->stack);
    goc_say(doc, GOC_PLAIN, "goroutine %" PRIu64 " [%s", request->goroutine->id, goc_request_state(request));
    if (resource != NULL && request->calls.len == 0) {
        goc_say(doc, GOC_PLAIN, ": ");
        goc_say(doc, GOC_TYPE, "%s", resource);
    }
    goc_say(doc, GOC_PLAIN, "]");
    if (call != NULL) {
        goc_say(doc, GOC_PLAIN, " in ");
        goc_say_call(doc, call);
    }
}

/* A handler that waits in a library, as under http.TimeoutHandler, may have handed its work to another goroutine. */
static void say_stand_in(struct goc_doc *doc, const struct goc_request *request)
{
    const struct goc_call *own = goc_user_call(request->goroutine->stack);
    if (own == NULL || !goc_is_standard_location(own->location) || request->calls.len > 0)
        return;
    CF_EACH (worker, &request->workers) {
        const struct goc_call *call = goc_waiting_call((*worker)->stack);
        if (call == NULL || goc_is_standard_location(call->location))
            continue;
        goc_say(doc, GOC_PLAIN, ", with goroutine %" PRIu64 " [%s] in ", (*worker)->id, goc_state_name(*worker));
        goc_say_call(doc, call);
        return;
    }
}

static void present_calls(struct goc_doc *doc, const struct goc_request *request, size_t most)
{
    for (size_t i = 0; i < request->calls.len && i < most; i++) {
        goc_say(doc, GOC_DIM, "  calls ");
        goc_say_request(doc, request->calls.items[i]);
        goc_say(doc, GOC_PLAIN, ": ");
        if (request->calls.items[i]->goroutine == request->goroutine)
            goc_say(doc, GOC_PLAIN, "%s", goc_request_state(request->calls.items[i]));
        else
            say_position(doc, request->calls.items[i], NULL);
        goc_end_line(doc);
    }
    if (request->calls.len > most)
        goc_line(doc, GOC_DIM, "  and %zu more", request->calls.len - most);
}

static void present_request(const struct goc_report *report, const struct goc_requests_view *view, struct goc_doc *doc,
                            const struct goc_request *request)
{
    const struct goc_request_details *details = goc_details_of_request(view, request);
    if (!report->digest) {
        goc_say_request(doc, request);
        if (request->age >= 0) {
            goc_say(doc, GOC_PLAIN, ", for ");
            goc_say_age(doc, request->age);
        }
        if (request->parent != NULL)
            goc_say(doc, GOC_DIM, ", for the request of goroutine %" PRIu64, request->parent->goroutine->id);
        goc_end_line(doc);
        goc_say(doc, GOC_PLAIN, "  ");
    }
    say_position(doc, request, details->resource);
    say_stand_in(doc, request);
    if (details->context_text != NULL && (request->parent == NULL || !report->digest)) {
        goc_end_line(doc);
        goc_say(doc, GOC_PLAIN, report->digest ? "" : "  ");
        goc_say(doc, GOC_DATA, "%s", details->context_text);
    }
    goc_end_line(doc);
    if (report->digest)
        return;
    present_calls(doc, request, report->options->all ? SIZE_MAX : CALLS_SHOWN);
    if (request->workers.len > 0) {
        goc_say(doc, GOC_DIM, "  helped by ");
        goc_say_members(doc, request->workers.items, request->workers.len, IDS_SHOWN);
        goc_end_line(doc);
    }
}

static void present_route(const struct goc_report *report, const struct goc_requests_view *view, struct goc_doc *doc,
                          const struct goc_route *route)
{
    size_t shown = CF_MIN(route->members.len, view->members_shown);
    goc_begin_group(doc);
    goc_say(doc, GOC_DIM, goc_is_incoming(route->members.items[0]) ? "in  " : "out ");
    goc_say_route(doc, route);
    goc_end_line(doc);
    for (size_t i = 0; i < shown; i++)
        present_request(report, view, doc, route->members.items[i]);
    if (shown < route->members.len && !report->digest)
        goc_line(doc, GOC_DIM, "and %s more (--all)", goc_human_count(route->members.len - shown).text);
    goc_end_group(doc);
}

static void present_requests(const struct goc_report *report, const struct goc_requests_view *view, struct goc_doc *doc)
{
    size_t incoming = 0;
    CF_EACH (request, &view->service->requests)
        incoming += goc_is_incoming(*request);
    goc_line(doc, GOC_PLAIN, "%s incoming and %s outgoing in flight%s", goc_human_count(incoming).text,
             goc_human_count(view->service->requests.len - incoming).text,
             view->service->unread.len > 0 ? ", and others that could not be read" : "");
    for (size_t i = 0; i < view->routes.all.len && i < view->routes_shown; i++)
        present_route(report, view, doc, view->routes.all.items[i]);
    if (view->routes.all.len > view->routes_shown)
        goc_line(doc, GOC_DIM, "and %s more routes", goc_human_count(view->routes.all.len - view->routes_shown).text);
}

static void present_pools(const struct goc_report *report, const struct goc_service *service, struct goc_doc *doc)
{
    size_t most = report->options->all ? SIZE_MAX : report->digest ? POOLS_IN_DIGEST : USUAL_POOLS;
    for (size_t i = 0; i < service->pools.len && i < most; i++) {
        const struct goc_pool *pool = service->pools.items[i];
        goc_begin_group(doc);
        goc_say(doc, GOC_PLAIN, "pool ");
        goc_say_pool(doc, pool, report->options->redact);
        goc_say(doc, GOC_PLAIN, ": ");
        goc_say_use(doc, GOC_PLAIN, pool);
        if (pool->kind == GOC_POOL_HTTP2)
            goc_say(doc, GOC_PLAIN, " on %" PRId64 " connection%s", pool->connections,
                    goc_plural((size_t)pool->connections));
        goc_line(doc, GOC_PLAIN, ", %" PRId64 " idle, %zu waiting", pool->idle, pool->waiters.len);
        if (!report->digest)
            goc_present_leases(doc, pool);
        goc_end_group(doc);
    }
    if (service->pools.len > most)
        goc_line(doc, GOC_DIM, "and %zu more pools", service->pools.len - most);
}

/* `analyze` has one section, and none for a program that serves nothing. */
void goc_present_service(const struct goc_report *report, const struct goc_requests_view *view, struct goc_doc *doc)
{
    const struct goc_service *service = view->service;
    if (report->digest && service->requests.len + service->pools.len + service->connections.len == 0)
        return;
    goc_begin_section(doc, "Requests");
    present_requests(report, view, doc);
    if (!report->digest && service->pools.len > 0) {
        goc_end_section(doc);
        goc_begin_section(doc, "Pools");
    }
    present_pools(report, service, doc);
    if (!report->digest) {
        goc_end_section(doc);
        goc_begin_section(doc, "Connections");
    }
    goc_present_connections(report, service, doc);
    if (report->digest && service->requests.len > 0) {
        goc_say(doc, GOC_DIM, "Each request: ");
        goc_line(doc, GOC_COMMAND, "gocore requests");
    }
    goc_end_section(doc);
}
