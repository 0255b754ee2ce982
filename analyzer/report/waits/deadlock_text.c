#include "analyzer/report/waits/deadlock_text.h"

#include "analyzer/report/waits/rows.h"

enum {
    DEADLOCKS_IN_VERDICT = 2
};

void goc_begin_deadlock(const struct goc_report *report, const struct goc_waits_view *view, struct goc_doc *doc,
                        const struct goc_deadlock *deadlock)
{
    size_t count = deadlock->members.len;
    goc_begin_group(doc);
    goc_say(doc, GOC_ALERT, "%sDEADLOCK", deadlock->likely ? "LIKELY " : "");
    goc_say(doc, GOC_STRONG, " of %s goroutine%s", goc_human_count(count).text, goc_plural(count));
    if (!deadlock->cycle)
        goc_say(doc, GOC_PLAIN, ", with none left to wake %s", count == 1 ? "it" : "them");
    goc_say_victim_count(doc, count, deadlock->victims.len);
    goc_end_line(doc);
    struct goc_rows rows = { report, view, doc };
    goc_present_members(&rows, &deadlock->members);
    goc_present_victims(&rows, &deadlock->victims);
}

void goc_present_deadlocks(const struct goc_report *report, const struct goc_waits_view *view, struct goc_doc *doc)
{
    size_t shown = CF_MIN(view->waits->deadlocks.len, goc_row_limit(report, DEADLOCKS_IN_VERDICT));
    for (size_t i = 0; i < shown; i++) {
        if (i > 0)
            goc_end_line(doc);
        goc_begin_deadlock(report, view, doc, &view->waits->deadlocks.items[i]);
        goc_end_group(doc);
    }
    if (shown < view->waits->deadlocks.len) {
        goc_say(doc, GOC_DIM, "%s more: ", goc_human_count(view->waits->deadlocks.len - shown).text);
        goc_line(doc, GOC_COMMAND, report->digest ? "gocore waits" : "gocore waits --all");
    }
    if (view->waits->deadlocks.len == 0 && view->doubts.len > 0)
        goc_line(doc, GOC_PLAIN, "Undecided: there may be one that could not be seen.");
    else if (view->waits->deadlocks.len == 0)
        goc_line(doc, GOC_GOOD, "No deadlock found.");
}
