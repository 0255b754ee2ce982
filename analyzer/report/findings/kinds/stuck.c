/* Goroutines that can never wake, or that nothing is seen to be going to wake. */
#include "analyzer/report/common/frames.h"
#include "analyzer/report/findings/kinds/finding.h"
#include "analyzer/report/waits/rows.h"

#include <inttypes.h>

enum {
    IDS_SHOWN = 5
};

static const char *const why_unproven[] = {
    [GOC_PROOF_TOO_COSTLY] = "the heap was not searched for goroutines that can never wake, as that takes time here; "
                             "add --leaks",
    [GOC_PROOF_TOO_LONG] = "a chain of goroutines that can wake each other was too long to follow, so those that can "
                           "never wake may have been missed",
    [GOC_PROOF_SHRUNK] = "a shrunk core lacks the heap that tells which goroutines can never wake; use the whole core",
    [GOC_PROOF_UNREADABLE] = "not all pointers could be followed, so goroutines that can never wake may have been "
                             "missed; take a whole core",
};

static enum cf_status add_stall(struct goc_finder *finder, const struct goc_waits_view *view,
                                const struct goc_stall *stall)
{
    static const enum goc_certainty certainties[] = {
        [GOC_STALL_UNREACHABLE] = GOC_PROVEN, [GOC_STALL_ALL_BLOCKED] = GOC_LIKELY, [GOC_STALL_UNSERVED] = GOC_POSSIBLE
    };
    const struct goc_g *first = stall->members.items[0];
    struct goc_finding finding = { certainties[stall->ground], stall, &goc_position_of(view, first)->call };
    finding.next = stall->ground == GOC_STALL_UNREACHABLE && view->leaks == NULL
                       ? "gocore waits --leaks"
                       : cf_arena_printf(finder->arena, "gocore goroutines --id %" PRIu64 "%s", first->id,
                                         goc_has(&finder->report->snapshot, GOC_HAS_VARIABLES) ? " --locals" : "");
    CF_TRY(goc_add_ids(finder->arena, &finding.goroutines, stall->members.items, stall->members.len));
    CF_TRY(goc_add_ids(finder->arena, &finding.victims, stall->victims.items, stall->victims.len));
    return goc_add_finding(finder, finding);
}

static enum cf_status find(struct goc_finder *finder)
{
    const struct goc_waits_view *view = goc_view_of(finder->report, GOC_SECTION_WAITS);
    if (view == NULL || view->stalls == NULL)
        return CF_OK;
    finder->findings->has_leaks = view->leaks != NULL && view->leaks->all.len > 0;
    CF_EACH (stall, &view->stalls->all)
        CF_TRY(add_stall(finder, view, *stall));
    if (view->proof == GOC_PROOF_DONE)
        return CF_OK;
    return goc_add_undecided(finder, (struct goc_undecided){ "stuck", why_unproven[view->proof] });
}

static void present_ground(struct goc_doc *doc, const struct goc_stall *stall, const struct goc_blocked *blocked)
{
    const char *it = stall->cycles > 0 || blocked->cases->next_case != NULL ? "any of them" : "it";
    if (stall->cycles == 0 && !stall->idle && blocked->uses_both_ends && !blocked->selects)
        goc_line(doc, GOC_PLAIN, "only its %s ahead%s",
                 blocked->cases->op == GOC_OP_SEND ? "senders have a receive from it" : "receivers have a send on it",
                 blocked->cases->resource->channel.cap > 0
                     ? "; if it is a semaphore or a pool, what was taken was not given back"
                     : "");
    if (stall->ground == GOC_STALL_ALL_BLOCKED)
        goc_line(doc, GOC_PLAIN, "every goroutine is blocked, and no timer is pending");
    else if (stall->ground == GOC_STALL_UNSERVED)
        goc_line(doc, GOC_PLAIN, "no goroutine that can go on is seen to be going to use %s", it);
    else if (blocked->cases->resource->addr != 0)
        goc_line(doc, GOC_PLAIN, "nothing that can still run can reach %s", it);
}

static void present(const struct goc_report *report, const struct goc_finding *finding, struct goc_doc *doc)
{
    const struct goc_stall *stall = finding->subject;
    const struct goc_waits_view *view = goc_view_of(report, GOC_SECTION_WAITS);
    const struct goc_g *first = stall->members.items[0];
    struct goc_rows rows = { report, view, doc, .by_line = true };
    goc_begin_finding(doc, finding->certainty, finding->certainty == GOC_PROVEN ? "STUCK" : "HANG");
    goc_say(doc, GOC_STRONG, "%s: ", finding->certainty == GOC_PROVEN ? " for good" : "");
    if (stall->cycles > 1)
        goc_say(doc, GOC_PLAIN, "%s goroutines that wait for each other in %s cycles",
                goc_human_count(stall->members.len).text, goc_human_count(stall->cycles).text);
    else if (stall->cycles == 1)
        goc_say(doc, GOC_PLAIN, "%s goroutines that wait for each other", goc_human_count(stall->members.len).text);
    else
        goc_say_goroutines_at(view, doc, stall->members.items, stall->members.len, IDS_SHOWN);
    goc_say_victim_count(doc, stall->members.len, stall->victims.len);
    goc_end_line(doc);
    (stall->cycles > 0 ? goc_present_members : goc_present_wait)(&rows, &stall->members);
    present_ground(doc, stall, goc_blocked_of(view->waits, first));
    if (stall->cycles == 0)
        goc_present_creator(doc, view->goroutines->items[goc_g_index(view->waits, first)].creator, 0);
    goc_present_victims(&rows, &stall->victims);
    goc_end_group(doc);
}

static void require(struct goc_report_options *options)
{
    options->leaks = true;
}

const struct goc_finding_kind goc_stuck_finding = { "stuck", GOC_SECTION_WAITS, find, present, require };
