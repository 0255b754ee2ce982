/* In a text, a lock that has been waited for for minutes, or by many. */
#include "analyzer/report/findings/kinds/finding.h"
#include "analyzer/report/text_waits/words.h"

enum {
    MANY_WAITERS = 3,
    PLACES_SHOWN = 3,
    MAX_FINDINGS = 20
};

static enum cf_status find(struct goc_finder *finder)
{
    const struct goc_text_waits *waits = goc_view_of(finder->report, GOC_SECTION_TEXT_WAITS);
    size_t count = 0;
    CF_EACH (item, &waits->resources) {
        const struct goc_text_resource *resource = *item;
        bool is_long = resource->longest_wait > 0;
        if (!resource->is_lock || (!is_long && resource->waiters.len < MANY_WAITERS) || count++ >= MAX_FINDINGS)
            continue;
        struct goc_finding finding = { is_long ? GOC_LIKELY : GOC_POSSIBLE, resource,
                                       goc_waiting_call(resource->waiters.items[0].goroutine->stack),
                                       .next = "gocore waits" };
        CF_EACH (waiter, &resource->waiters)
            CF_TRY(waiter->goroutine->id != 0 ? CF_PUSH(finder->arena, &finding.goroutines.all, waiter->goroutine->id)
                                              : CF_OK);
        CF_TRY(goc_add_finding(finder, finding));
    }
    return CF_OK;
}

static void present(const struct goc_report *report, const struct goc_finding *finding, struct goc_doc *doc)
{
    goc_begin_finding(doc, finding->certainty, "CONTENDED LOCK ");
    goc_say_text_resource(report, doc, finding->subject);
    goc_end_line(doc);
    goc_present_text_parties(doc, finding->subject, PLACES_SHOWN);
    goc_end_group(doc);
}

const struct goc_finding_kind goc_contended_lock_finding = { "contended_lock", GOC_SECTION_TEXT_WAITS, find, present };
