/* Stands in for the deadlock row in a text, where holders are inferred from code and never read from memory. */
#include "analyzer/report/findings/kinds/finding.h"
#include "analyzer/report/text_waits/words.h"

static enum cf_status add_ids(struct cf_arena *arena, struct goc_ids *ids, const struct goc_goroutine_set *set)
{
    CF_EACH (g, &set->members)
        CF_TRY((*g)->id != 0 ? CF_PUSH(arena, &ids->all, (*g)->id) : CF_OK);
    return CF_OK;
}

static const char *why_undecided(const struct goc_text_waits *waits)
{
    CF_EACH (resource, &waits->resources)
        if ((*resource)->is_lock && !waits->has_evidence)
            return "a text does not say who holds a lock; name the binary or --source-dir for the likely holders, or "
                   "take a core";
    return "a text does not say who could still wake a goroutine; a core does";
}

static enum cf_status find(struct goc_finder *finder)
{
    const struct goc_report *report = finder->report;
    const struct goc_text_waits *waits = goc_view_of(report, GOC_SECTION_TEXT_WAITS);
    CF_EACH (deadlock, &waits->deadlocks) {
        struct goc_finding finding = { deadlock->guessed ? GOC_POSSIBLE : GOC_LIKELY, deadlock,
                                       goc_waiting_call(deadlock->members.members.items[0]->stack),
                                       .next = "gocore waits" };
        CF_TRY(add_ids(finder->arena, &finding.goroutines, &deadlock->members));
        CF_TRY(add_ids(finder->arena, &finding.victims, &deadlock->victims));
        CF_TRY(goc_add_finding(finder, finding));
    }
    if (report->options->leaks && report->fail_on == 0)
        CF_TRY(goc_add_undecided(
            finder, (struct goc_undecided){ "stuck", "proving a leak needs the heap, which only a core has" }));
    /* Under a crash that shows nobody waiting, people are not asking. */
    bool is_beside_the_point = report->digest && !report->json && waits->resources.len == 0 && report->fail_on == 0;
    if (waits->deadlocks.len > 0 || is_beside_the_point)
        return CF_OK;
    return goc_add_undecided(finder, (struct goc_undecided){ "deadlock", why_undecided(waits) });
}

static void present(const struct goc_report *report, const struct goc_finding *finding, struct goc_doc *doc)
{
    goc_begin_finding(doc, finding->certainty, "DEADLOCK");
    goc_present_text_cycle(report, doc, finding->subject);
    goc_end_group(doc);
}

const struct goc_finding_kind goc_text_deadlock_finding = { "deadlock", GOC_SECTION_TEXT_WAITS, find, present };
