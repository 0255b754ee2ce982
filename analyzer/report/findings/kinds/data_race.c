/* A report of the race detector. */
#include "analyzer/report/common/frames.h"
#include "analyzer/report/findings/kinds/finding.h"

#include <inttypes.h>

enum {
    STACK_LINES = 4
};

static enum cf_status find(struct goc_finder *finder)
{
    const struct goc_snapshot *snapshot = &finder->report->snapshot;
    for (size_t i = 0; i < snapshot->race_count; i++) {
        const struct goc_race *race = &snapshot->races[i];
        struct goc_finding finding = { .subject = race,
                                       .call = goc_waiting_call(race->accesses[0].stack),
                                       .stands_alone = true };
        for (size_t j = 0; j < CF_COUNT(race->accesses) && race->accesses[j].stack != NULL; j++)
            CF_TRY(CF_PUSH(finder->arena, &finding.goroutines.all, race->accesses[j].goroutine));
        CF_TRY(goc_add_finding(finder, finding));
    }
    return CF_OK;
}

static void say_access(struct goc_doc *doc, const struct goc_race_access *access)
{
    goc_say(doc, GOC_PLAIN, "%s in ", access->operation);
    goc_say_call(doc, goc_waiting_call(access->stack));
}

static void present(const struct goc_report *report, const struct goc_finding *finding, struct goc_doc *doc)
{
    const struct goc_race *race = finding->subject;
    goc_begin_finding(doc, finding->certainty, "DATA RACE: ");
    say_access(doc, &race->accesses[0]);
    if (race->accesses[1].stack != NULL) {
        goc_say(doc, GOC_PLAIN, ", after a ");
        say_access(doc, &race->accesses[1]);
    }
    goc_end_line(doc);
    for (size_t i = 0; i < CF_COUNT(race->accesses) && race->accesses[i].stack != NULL; i++) {
        const struct goc_race_access *access = &race->accesses[i];
        goc_begin_group(doc);
        goc_line(doc, GOC_PLAIN, "%s%s at 0x%" PRIx64 " by goroutine %" PRIu64, i > 0 ? "previous " : "",
                 access->operation, race->address, access->goroutine);
        goc_present_stack_top(doc, access->stack, report->options->all, report->options->all ? SIZE_MAX : STACK_LINES);
        if (access->creator != NULL)
            goc_present_creator(doc, access->creator, 0);
        goc_end_group(doc);
    }
    goc_end_group(doc);
}

const struct goc_finding_kind goc_data_race_finding = { "data_race", GOC_SECTION_CRASH, find, present };
