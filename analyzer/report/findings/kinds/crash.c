/* The process died of a panic, a fatal error or a fault of its own. */
#include "analyzer/report/crash/view.h"
#include "analyzer/report/findings/kinds/finding.h"
#include "analyzer/snapshot/hang.h"

#include <inttypes.h>

static enum cf_status find(struct goc_finder *finder)
{
    const struct goc_crash_view *view = goc_view_of(finder->report, GOC_SECTION_CRASH);
    const struct goc_verdict *verdict = view->verdict;
    if (verdict->kind == GOC_CRASH_NONE)
        return CF_OK;
    CF_TRY(goc_need(finder->report, goc_is_test_timeout(verdict) ? GOC_PART_GOROUTINES : 0));
    /* A signal from outside is how a healthy process gets its core too, and a hung test has a finding of its own. */
    if ((verdict->kind == GOC_CRASH_SIGNAL && !verdict->self_inflicted) ||
        goc_has_hung_test(verdict, finder->report->snapshot.goroutines)) {
        goc_count_as_found(finder);
        return CF_OK;
    }
    struct goc_finding finding = {
        .subject = view,
        .call = view->own_call != NULL ? view->own_call : &verdict->call,
        .is_symptom =
            goc_is_test_timeout(verdict) ||
            (verdict->kind == GOC_CRASH_FATAL && verdict->stack == NULL && verdict->bystander.stack == NULL) ||
            (verdict->kind == GOC_CRASH_KILLED && !verdict->ending.for_memory),
        .stands_alone = true,
    };
    if (verdict->goroutine != NULL && verdict->goroutine->id != 0) {
        CF_TRY(CF_PUSH(finder->arena, &finding.goroutines.all, verdict->goroutine->id));
        bool has_locals = goc_has(&finder->report->snapshot, GOC_HAS_MEMORY);
        if (view->out_of_memory == NULL) /* which names its own next step */
            finding.next = cf_arena_printf(finder->arena, "gocore goroutines --id %" PRIu64 "%s",
                                           verdict->goroutine->id, has_locals ? " --locals" : "");
    }
    return goc_add_finding(finder, finding);
}

static void present(const struct goc_report *report, const struct goc_finding *finding, struct goc_doc *doc)
{
    goc_present_crash_summary(report, finding->subject, doc);
}

const struct goc_finding_kind goc_crash_finding = { "crash", GOC_SECTION_CRASH, find, present };
