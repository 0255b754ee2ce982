/* HTTP responses whose bodies nothing can close any more. Each keeps a connection or a stream, and goroutines. */
#include "analyzer/report/findings/kinds/service_finding.h"

enum {
    MIN_UNPROVEN = 10 /* fewer could be on their way through some queue in the heap */
};

/* A writeLoop can be stuck only with its connection. */
static enum cf_status add_write_loops(struct goc_finder *finder, const struct goc_service *service,
                                      struct goc_ids *victims)
{
    CF_EACH (group, &service->goroutines->groups) {
        if (goc_find_call((*group)->stack, "net/http.(*persistConn).writeLoop") == NULL)
            continue;
        CF_EACH (member, &(*group)->members)
            CF_TRY(CF_PUSH(finder->arena, &victims->all, (*member)->id));
    }
    return CF_OK;
}

static enum cf_status find(struct goc_finder *finder)
{
    const struct goc_service *service = goc_service_of(finder);
    goc_request_vec lost = { 0 };
    size_t unknown = 0;
    if (service == NULL)
        return CF_OK;
    CF_EACH (body, &service->bodies) {
        CF_TRY(body->lease.abandoned ? CF_PUSH(finder->arena, &lost, body->request) : CF_OK);
        unknown += !body->lease.reachable;
    }
    bool proven = service->body_coverage == GOC_COVERED_ALL;
    if (lost.len == 0 && unknown >= MIN_UNPROVEN)
        return goc_add_undecided(finder, (struct goc_undecided){ "body_not_closed",
                                                                 "many response bodies are open, and who holds them "
                                                                 "could not be found out; see `gocore requests`" });
    if (lost.len < (proven ? 1 : MIN_UNPROVEN))
        return CF_OK;
    struct goc_finding finding = { proven ? GOC_PROVEN : GOC_LIKELY };
    CF_TRY(goc_blame_calls(finder, lost.items[0]->pool, &lost, &finding));
    CF_TRY(goc_suggest_unclosed(finder, GOC_CLOSABLE_BODY, &finding));
    CF_TRY(add_write_loops(finder, service, &finding.victims));
    return goc_add_finding(finder, finding);
}

static void present(const struct goc_report *report, const struct goc_finding *finding, struct goc_doc *doc)
{
    (void)report;
    const struct goc_affected *affected = finding->subject;
    goc_begin_finding(doc, finding->certainty, "BODY NOT CLOSED");
    goc_line(doc, GOC_STRONG, ": %s HTTP response%s that no goroutine holds", goc_human_count(affected->calls).text,
             goc_plural(affected->calls));
    goc_present_routes(doc, &affected->routes);
    goc_present_unclosed(doc, affected);
    bool has_streams = ((const struct goc_pool *)affected->cause)->kind == GOC_POOL_HTTP2;
    goc_line(doc, GOC_PLAIN, "each keeps %s until resp.Body.Close is called",
             has_streams ? "its stream and a goroutine" : "its connection, a readLoop and a writeLoop");
    goc_end_group(doc);
}

const struct goc_finding_kind goc_body_not_closed_finding = { "body_not_closed", GOC_SECTION_REQUESTS, find, present };
