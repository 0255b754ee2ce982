/* Goroutines that wait for each other in a cycle. */
#include "analyzer/report/findings/kinds/finding.h"
#include "analyzer/report/waits/deadlock_text.h"

static enum cf_status find(struct goc_finder *finder)
{
    const struct goc_waits_view *view = goc_view_of(finder->report, GOC_SECTION_WAITS);
    if (view == NULL)
        return goc_add_undecided(
            finder,
            (struct goc_undecided){ "deadlock", "the goroutines cannot be read; name the Go binary after the core" });
    CF_EACH (deadlock, &view->waits->deadlocks) {
        const goc_g_list *members = &deadlock->members;
        struct goc_finding finding = { deadlock->likely ? GOC_LIKELY : GOC_PROVEN, .subject = deadlock,
                                       .next = "gocore waits" };
        finding.call = members->len > 0 ? &goc_position_of(view, members->items[0])->call : NULL;
        CF_TRY(goc_add_ids(finder->arena, &finding.goroutines, members->items, members->len));
        CF_TRY(goc_add_ids(finder->arena, &finding.victims, deadlock->victims.items, deadlock->victims.len));
        CF_TRY(goc_add_finding(finder, finding));
    }
    return CF_OK;
}

static void present(const struct goc_report *report, const struct goc_finding *finding, struct goc_doc *doc)
{
    goc_present_deadlock(report, goc_view_of(report, GOC_SECTION_WAITS), doc, finding->subject);
}

const struct goc_finding_kind goc_deadlock_finding = { "deadlock", GOC_SECTION_WAITS, find, present };
