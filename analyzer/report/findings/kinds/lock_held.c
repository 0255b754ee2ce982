/* A lock whose owner is blocked, or has run for long, while others wait. */
#include "analyzer/report/findings/kinds/held_lock.h"
#include "analyzer/report/waits/words.h"

static enum cf_status find(struct goc_finder *finder)
{
    return goc_add_held_locks(finder, false);
}

static void present(const struct goc_report *report, const struct goc_finding *finding, struct goc_doc *doc)
{
    const struct goc_waits_view *view = goc_view_of(report, GOC_SECTION_WAITS);
    const struct goc_held_lock *held = finding->subject;
    const struct goc_g *g = held->owner->g;
    const struct goc_blocked *blocked = goc_blocked_of(view->waits, g);
    goc_begin_held_lock(report, finding, doc, "LOCK HELD LONG");
    goc_begin_group(doc);
    goc_say_goroutines_at(view, doc, &g, 1, 1);
    goc_line(doc, GOC_PLAIN, " [%s]", g->wait_reason != NULL ? g->wait_reason : goc_status_name(g->status));
    goc_present_owner(view, doc, held->owner, false);
    if (blocked->cases != NULL) {
        goc_say_wait(view, doc, blocked, false);
        if (!blocked->selects) {
            goc_say(doc, GOC_PLAIN, ": ");
            goc_say_state(view, doc, blocked->cases->resource);
        }
        goc_end_line(doc);
    }
    goc_end_group(doc);
    goc_end_held_lock(report, finding, doc);
}

const struct goc_finding_kind goc_lock_held_finding = { "lock_held", GOC_SECTION_WAITS, find, present };
