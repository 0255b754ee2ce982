#include "analyzer/report/requests/words.h"

#include "analyzer/report/common/frames.h"
#include "corefile/base/unicode.h"

#include <inttypes.h>

enum {
    ROUTES_IN_FINDING = 3,
    HOLDER_LINES = 4,
    IDS_SHOWN = 4,
    TEXT_SHOWN = 200,
    SECONDS_IN_MINUTE = 60
};

const char *goc_request_kind_name(enum goc_request_kind kind)
{
    static const char *const names[GOC_REQUEST_KIND_COUNT] = {
        [GOC_HTTP_SERVER] = "http_server",
        [GOC_GRPC_SERVER] = "grpc_server",
        [GOC_HTTP_CLIENT] = "http_client",
        [GOC_GRPC_CLIENT] = "grpc_client",
        [GOC_SQL] = "sql",
    };
    return names[kind];
}

const char *goc_request_state(const struct goc_request *request)
{
    static const char *const words[GOC_STAGE_COUNT] = {
        [GOC_STAGE_SENDING] = "is being sent",           [GOC_STAGE_CONNECTING] = "waits for a connection",
        [GOC_STAGE_AWAITING] = "waits for the response", [GOC_STAGE_STREAMING] = "reads the response",
        [GOC_STAGE_UNREAD] = "its body is open",         [GOC_STAGE_CLOSING] = "waits for open Rows",
    };
    if (request->stage == GOC_STAGE_CONNECTING && request->pool != NULL && request->pool->kind == GOC_POOL_HTTP2)
        return "waits for a stream";
    return request->stage == GOC_STAGE_SERVING ? goc_state_name(request->goroutine) : words[request->stage];
}

bool goc_has_fixed_method(const struct goc_request *request)
{
    return request->kind == GOC_SQL ||
           goc_function_matches(request->method, "GET|HEAD|POST|PUT|PATCH|DELETE|CONNECT|OPTIONS|TRACE");
}

const struct goc_call *goc_request_call(const struct goc_request *request)
{
    return goc_waiting_call((request->calls.len > 0 ? request->calls.items[0] : request)->goroutine->stack);
}

/* A statement may have many lines. */
static void say_on_one_line(struct goc_doc *doc, const char *text)
{
    char line[TEXT_SHOWN + 1];
    size_t length = 0;
    for (; *text != '\0' && length < TEXT_SHOWN; text++) {
        bool blank = strchr(" \t\r\n", *text) != NULL;
        if (!blank || (length > 0 && line[length - 1] != ' '))
            line[length++] = (char)(blank ? ' ' : *text);
    }
    length = *text != '\0' ? goc_utf8_whole(line, length) : length;
    goc_say(doc, GOC_DATA, "%.*s%s", (int)length, line, *text != '\0' ? "..." : "");
}

static void say_target(struct goc_doc *doc, const struct goc_request *request, const char *target)
{
    if (request->kind == GOC_GRPC_SERVER || request->kind == GOC_GRPC_CLIENT)
        goc_say(doc, GOC_PLAIN, "gRPC");
    else if (request->method == NULL)
        goc_say(doc, GOC_PLAIN, "a request");
    else
        goc_say(doc, goc_has_fixed_method(request) ? GOC_STRONG : GOC_DATA, "%s%s",
                request->kind == GOC_SQL ? "SQL " : "", request->method);
    if (target != NULL) {
        goc_say(doc, GOC_PLAIN, " ");
        say_on_one_line(doc, target);
    }
}

static void say_peer(struct goc_doc *doc, const struct goc_request *request, size_t length)
{
    if (request->peer == NULL ||
        (request->kind == GOC_HTTP_CLIENT && request->url != NULL && strstr(request->url, request->peer)))
        return;
    goc_say(doc, GOC_PLAIN, goc_is_incoming(request) ? " from " : " to ");
    goc_say(doc, GOC_DATA, "%.*s", (int)length, request->peer);
}

void goc_say_request(struct goc_doc *doc, const struct goc_request *request)
{
    say_target(doc, request, request->url != NULL ? request->url : request->statement);
    say_peer(doc, request, TEXT_SHOWN);
}

void goc_say_age(struct goc_doc *doc, int64_t age)
{
    if (age < GOC_SECOND)
        goc_say(doc, GOC_PLAIN, "under 1 s");
    else if (age < SECONDS_IN_MINUTE * GOC_SECOND)
        goc_say(doc, GOC_PLAIN, "%" PRId64 " s", (age + GOC_SECOND / 2) / GOC_SECOND);
    else
        goc_say(doc, GOC_PLAIN, "%s", goc_human_duration(age / GOC_SECOND * GOC_SECOND).text);
}

/* The length of the peer that all share, without the port of a client; 0 if they differ. */
static size_t common_peer(const struct goc_route *route)
{
    const struct goc_request *first = route->members.items[0];
    if (first->peer == NULL)
        return 0;
    size_t length = goc_is_incoming(first) ? goc_host_length(first->peer) : strlen(first->peer);
    CF_EACH (member, &route->members)
        if ((*member)->peer == NULL || strncmp((*member)->peer, first->peer, length + 1) != 0)
            return 0;
    return length;
}

void goc_say_route(struct goc_doc *doc, const struct goc_route *route)
{
    const struct goc_request *oldest = route->members.items[0];
    goc_say(doc, GOC_PLAIN, "%s x ", goc_human_count(route->members.len).text);
    say_target(doc, oldest, route->text);
    size_t length = common_peer(route);
    if (length > 0)
        say_peer(doc, oldest, length);
    if (oldest->age < 0)
        return;
    goc_say(doc, GOC_PLAIN, route->members.len > 1 ? ", the oldest for " : ", for ");
    goc_say_age(doc, oldest->age);
}

void goc_present_routes(struct goc_doc *doc, const struct goc_routes *routes)
{
    for (size_t i = 0; i < routes->all.len && i < ROUTES_IN_FINDING; i++) {
        const struct goc_call *call = goc_request_call(routes->all.items[i]->members.items[0]);
        goc_say_route(doc, routes->all.items[i]);
        if (call != NULL && !goc_is_standard_location(call->location)) {
            goc_say(doc, GOC_PLAIN, ", in ");
            goc_say_call(doc, call);
        }
        goc_end_line(doc);
    }
    if (routes->all.len > ROUTES_IN_FINDING)
        goc_line(doc, GOC_DIM, "and %zu more routes", routes->all.len - ROUTES_IN_FINDING);
}

const char *goc_pool_name(const struct goc_pool *pool, bool redact)
{
    const struct goc_name *name = pool->name;
    if (name == NULL)
        return NULL;
    if (name->g != NULL && name->member != NULL)
        return name->member;
    return redact ? name->plain : name->text;
}

void goc_say_pool(struct goc_doc *doc, const struct goc_pool *pool, bool redact)
{
    const char *name = goc_pool_name(pool, redact);
    goc_say(doc, GOC_TYPE, "%s", name != NULL ? name : cf_base_name(pool->type));
    if (name == NULL)
        goc_say(doc, GOC_ADDRESS, " 0x%" PRIx64, pool->addr);
    if (pool->host != NULL) {
        goc_say(doc, GOC_PLAIN, " to ");
        goc_say(doc, GOC_DATA, "%s", pool->host);
    }
}

void goc_say_use(struct goc_doc *doc, enum goc_style style, const struct goc_pool *pool)
{
    goc_say(doc, style, "%" PRId64, pool->in_use);
    if (pool->max > 0)
        goc_say(doc, style, " of %" PRId64, pool->max);
    if (pool->kind == GOC_POOL_HTTP2)
        goc_say(doc, style, " HTTP/2 stream%s", goc_plural((size_t)CF_MAX(pool->in_use, pool->max)));
    goc_say(doc, style, " in use");
}

static const char *through_of(const struct goc_lease *lease)
{
    return lease->through != NULL ? lease->through : "Rows";
}

static bool are_alike(const struct goc_lease *a, const struct goc_lease *b)
{
    if (a->abandoned != b->abandoned || a->reachable != b->reachable || strcmp(through_of(a), through_of(b)) != 0)
        return false;
    return a->holder == NULL || b->holder == NULL ? a->holder == b->holder : a->holder->stack == b->holder->stack;
}

static void say_abandoned(struct goc_doc *doc, const struct goc_pool *pool, const struct goc_lease *lease, size_t count)
{
    const char *through = through_of(lease);
    goc_say(doc, GOC_PLAIN, "no goroutine holds %s%zu: ", count == pool->leases.len ? "the " : "", count);
    if (strcmp(through, "Tx") == 0)
        goc_say(doc, GOC_PLAIN, "%s never committed or rolled back", count > 1 ? "their Txs were" : "its Tx was");
    else if (strcmp(through, "Body") == 0)
        goc_say(doc, GOC_PLAIN, "%s never closed", count > 1 ? "their response bodies were" : "its response body was");
    else
        goc_say(doc, GOC_PLAIN, "%s Rows%s were never closed", count > 1 ? "their" : "its",
                lease->through == NULL && pool->lends_conns ? " or Conns" : "");
}

static void say_holders(struct goc_doc *doc, const struct goc_pool *pool, const struct goc_lease *lease, size_t count)
{
    const struct goc_goroutine *shown[IDS_SHOWN];
    size_t holders = 0;
    for (const struct goc_lease *other = lease; other < pool->leases.items + pool->leases.len; other++)
        if (are_alike(lease, other) && holders < IDS_SHOWN && (holders == 0 || shown[holders - 1] != other->holder))
            shown[holders++] = other->holder;
    goc_say(doc, GOC_PLAIN, "%zu held by ", count);
    goc_say_members(doc, shown, holders, IDS_SHOWN);
    goc_say(doc, GOC_PLAIN, "%s", holders == IDS_SHOWN && count > holders ? " and others" : "");
    if (strcmp(through_of(lease), "call") != 0)
        goc_say(doc, GOC_PLAIN, " through an open %s", through_of(lease));
    goc_say(doc, lease->holder_waits ? GOC_ALERT : GOC_PLAIN, " [%s]",
            lease->holder_waits ? "waits for another connection" : goc_state_name(lease->holder));
    goc_say(doc, GOC_PLAIN, " in ");
    goc_say_call(doc, goc_waiting_call(lease->holder->stack));
}

void goc_present_leases(struct goc_doc *doc, const struct goc_pool *pool)
{
    const struct goc_lease *kinds[HOLDER_LINES];
    size_t counts[HOLDER_LINES] = { 0 };
    size_t lines = 0;
    size_t others = 0;
    CF_EACH (lease, &pool->leases) {
        size_t i = 0;
        while (i < lines && !are_alike(kinds[i], lease))
            i++;
        if (i == lines && lines < HOLDER_LINES)
            kinds[lines++] = lease;
        *(i < lines ? &counts[i] : &others) += 1;
    }
    for (size_t i = 0; i < lines; i++) {
        if (kinds[i]->holder != NULL)
            say_holders(doc, pool, kinds[i], counts[i]);
        else if (kinds[i]->abandoned)
            say_abandoned(doc, pool, kinds[i], counts[i]);
        else if (kinds[i]->reachable)
            goc_say(doc, GOC_PLAIN, "%zu held by an open %s that is kept in a global or deep in the heap", counts[i],
                    through_of(kinds[i]));
        else
            goc_say(doc, GOC_PLAIN, "who holds %zu could not be found out", counts[i]);
        goc_end_line(doc);
    }
    if (pool->is_unread)
        goc_line(doc, GOC_PLAIN, "its connections could not be read");
    if (others > 0)
        goc_line(doc, GOC_DIM, "and %zu held elsewhere", others);
}
