/* A sql.Conn or sql.Tx that cannot end, because Rows or a Tx on it are open and nobody else will close them. */
#include "analyzer/report/common/frames.h"
#include "analyzer/report/findings/kinds/service_finding.h"

static enum cf_status find(struct goc_finder *finder)
{
    const struct goc_service *service = goc_service_of(finder);
    struct cf_map by_stack = { 0 };
    CF_VEC(const struct goc_blocked_close *) firsts = { 0 };
    if (service == NULL)
        return CF_OK;
    CF_EACH (blocked, &service->blocked_closes) {
        const struct goc_goroutine *goroutine = blocked->request->goroutine;
        if (!blocked->lease.abandoned && blocked->lease.holder != goroutine)
            continue;
        goc_request_vec *calls = cf_map_get(&by_stack, (uintptr_t)goroutine->stack);
        if (calls == NULL) {
            if ((calls = CF_NEW(finder->arena, goc_request_vec, 1)) == NULL)
                return CF_NO_MEMORY;
            CF_TRY(cf_map_put(finder->arena, &by_stack, (uintptr_t)goroutine->stack, calls));
            CF_TRY(CF_PUSH(finder->arena, &firsts, blocked));
        }
        CF_TRY(CF_PUSH(finder->arena, calls, blocked->request));
    }
    CF_EACH (first, &firsts) {
        bool proven = (*first)->lease.abandoned && (*first)->coverage == GOC_COVERED_ALL;
        struct goc_finding finding = { proven ? GOC_PROVEN : GOC_LIKELY };
        CF_TRY(goc_blame_calls(finder, *first, cf_map_get(&by_stack, (uintptr_t)(*first)->request->goroutine->stack),
                               &finding));
        CF_EACH (blocked, &service->blocked_closes)
            if (blocked->lease.caretaker != NULL &&
                blocked->request->goroutine->stack == (*first)->request->goroutine->stack)
                CF_TRY(CF_PUSH(finder->arena, &finding.victims.all, blocked->lease.caretaker->id));
        CF_TRY(goc_add_finding(finder, finding));
    }
    return CF_OK;
}

static void present(const struct goc_report *report, const struct goc_finding *finding, struct goc_doc *doc)
{
    (void)report;
    const struct goc_affected *affected = finding->subject;
    const struct goc_blocked_close *blocked = affected->cause;
    bool is_tx = blocked->lease.through != NULL && strcmp(blocked->lease.through, "Tx") == 0;
    goc_begin_finding(doc, finding->certainty, is_tx ? "TX NOT ENDED" : "ROWS NOT CLOSED");
    goc_say(doc, GOC_STRONG, ": %s.%s waits behind %s, in ", blocked->type, blocked->request->method,
            is_tx ? "an open Tx" : "open Rows");
    goc_say_call(doc, finding->call);
    goc_end_line(doc);
    goc_line(doc, GOC_PLAIN, "%s",
             blocked->lease.abandoned ? "no goroutine holds what is open, so nothing will end it"
                                      : "the goroutine that waits is the one that has to end it first");
    goc_present_routes(doc, &affected->routes);
    goc_end_group(doc);
}

const struct goc_finding_kind goc_rows_not_closed_finding = { "rows_not_closed", GOC_SECTION_REQUESTS, find, present };
