/* Many requests that have long waited for one other process. Streams and long polls are meant to last, and do not
 * count. */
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
static bool is_old(const struct goc_request *call)
{
    return CF_MAX(call->age, call->parent != NULL ? call->parent->age : 0) >= MIN_SECONDS * GOC_SECOND;
}

/* Its URL asks the other side to answer only when there is news. */
static bool is_long_poll(const struct goc_request *call)
{
    static const char *const signs[] = { "?wait=",   "&wait=",    "watch=true", "watch=1",  "/watch",    "/poll",
                                         "longpoll", "long-poll", "long_poll",  "=polling", "/subscribe" };
    for (size_t i = 0; call->url != NULL && i < CF_COUNT(signs); i++) {
        const char *at = strcasestr(call->url, signs[i]);
        if (at != NULL && (signs[i][0] != '/' || strchr("/?", at[strlen(signs[i])]) != NULL))
            return true;
    }
    return false;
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

static const char *backend_of(const struct goc_request *call)
{
    if (call->served_here || (call->stage != GOC_STAGE_AWAITING && call->stage != GOC_STAGE_CONNECTING) ||
        is_long_poll(call))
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
        if (peer == NULL)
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
        struct goc_finding finding = { GOC_LIKELY };
        if (!is_slow(service, *backend))
            continue;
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
    goc_end_group(doc);
}

const struct goc_finding_kind goc_slow_backend_finding = { "slow_backend", GOC_SECTION_REQUESTS, find, present };
