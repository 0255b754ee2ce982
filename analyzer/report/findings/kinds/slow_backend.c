/* Many calls that have long waited for one other process. Streams and long polls are meant to, and do not count. */
#include "analyzer/analysis/requests/long_poll.h"
#include "analyzer/report/findings/kinds/service_finding.h"

enum {
    MIN_CALLS = 5,
    MIN_BACKGROUND_CALLS = 20, /* a server keeps a few open for no request, to hear of jobs or new settings */
    MIN_SECONDS = 2            /* a server notes only the second in which a request came */
};

struct backend {
    const char *peer;
    goc_request_vec calls;
    size_t old;
    size_t old_for_requests;
};

/* A handler may have done much before it called, so its age counts only if most calls are that old. */
static int64_t age_of(const struct goc_request *call)
{
    return CF_MAX(call->age, call->parent != NULL ? call->parent->age : 0);
}

static bool is_old(const struct goc_request *call)
{
    return age_of(call) >= MIN_SECONDS * GOC_SECOND;
}

static bool is_server(const struct goc_service *service)
{
    CF_EACH (group, &service->goroutines->groups)
        if (goc_find_call((*group)->stack, "net/http.(*Server).Serve") != NULL ||
            goc_find_call((*group)->stack, "google.golang.org/grpc.(*Server).Serve") != NULL)
            return true;
    return false;
}

static bool is_slow(const struct goc_service *service, const struct backend *backend)
{
    if (backend->old < MIN_CALLS || 2 * backend->old < backend->calls.len)
        return false;
    return backend->old_for_requests >= MIN_CALLS || backend->old >= MIN_BACKGROUND_CALLS || !is_server(service);
}

/* Nothing in them tells a long poll from a slow answer. But one who answers other calls meanwhile is not slow as such.
 */
static bool may_be_polls(const struct goc_service *service, const struct backend *backend)
{
    CF_EACH (each, &backend->calls) {
        const struct goc_request *call = *each;
        if (!is_old(call))
            continue;
        int64_t began = service->now - age_of(call);
        if (call->kind != GOC_HTTP_CLIENT || call->pool == NULL || call->pool->last_answer < began + GOC_SECOND ||
            !goc_function_matches(call->method, "GET"))
            return false;
    }
    return true;
}

static const char *backend_of(const struct goc_request *call)
{
    if (call->served_here || (call->stage != GOC_STAGE_AWAITING && call->stage != GOC_STAGE_CONNECTING))
        return NULL;
    if (call->stage == GOC_STAGE_AWAITING || call->pool == NULL)
        return call->peer;
    /* Those that queue for a full pool wait for whatever its connections wait for. */
    if (!goc_is_exhausted(call->pool))
        return call->peer;
    CF_EACH (lease, &call->pool->leases)
        if (lease->request != NULL && lease->request->stage == GOC_STAGE_AWAITING && !lease->request->served_here)
            return lease->request->peer;
    return NULL;
}

static enum cf_status find(struct goc_finder *finder)
{
    const struct goc_service *service = goc_service_of(finder);
    struct cf_map by_peer = { 0 };
    CF_VEC(struct backend *) backends = { 0 };
    if (service == NULL)
        return CF_OK;
    CF_EACH (call, &service->requests) {
        const char *peer = backend_of(*call);
        if (peer == NULL || goc_is_long_poll(*call))
            continue;
        struct backend *backend = cf_map_get(&by_peer, cf_hash_text(peer));
        if (backend == NULL) {
            if ((backend = cf_arena_copy(finder->arena, &(struct backend){ peer }, sizeof *backend)) == NULL)
                return CF_NO_MEMORY;
            CF_TRY(cf_map_put(finder->arena, &by_peer, cf_hash_text(peer), backend));
            CF_TRY(CF_PUSH(finder->arena, &backends, backend));
        }
        CF_TRY(CF_PUSH(finder->arena, &backend->calls, *call));
        backend->old += is_old(*call);
        backend->old_for_requests += is_old(*call) && (*call)->parent != NULL;
    }
    CF_EACH (backend, &backends) {
        if (!is_slow(service, *backend))
            continue;
        struct goc_finding finding = { may_be_polls(service, *backend) ? GOC_POSSIBLE : GOC_LIKELY };
        CF_TRY(goc_blame_calls(finder, *backend, &(*backend)->calls, &finding));
        CF_TRY(goc_add_finding(finder, finding));
    }
    return CF_OK;
}

static void present(const struct goc_report *report, const struct goc_finding *finding, struct goc_doc *doc)
{
    (void)report;
    const struct goc_affected *affected = finding->subject;
    const struct backend *backend = affected->cause;
    goc_begin_finding(doc, finding->certainty, "SLOW BACKEND");
    goc_say(doc, GOC_PLAIN, " ");
    goc_say(doc, GOC_DATA, "%s", backend->peer);
    goc_say(doc, GOC_STRONG, ": %s calls wait for it", goc_human_count(affected->calls).text);
    if (affected->incoming > 0)
        goc_say(doc, GOC_STRONG, ", for %s request%s", goc_human_count(affected->incoming).text,
                goc_plural(affected->incoming));
    goc_end_line(doc);
    goc_present_routes(doc, &affected->routes);
    if (finding->certainty == GOC_POSSIBLE)
        goc_line(doc, GOC_PLAIN, "it has answered other calls meanwhile, so these may be long polls");
    goc_end_group(doc);
}

const struct goc_finding_kind goc_slow_backend_finding = { "slow_backend", GOC_SECTION_REQUESTS, find, present };
