/* `go test` ran out of time. The alarm's own stack says nothing, so this names the tests that were still running. */
#include "analyzer/report/common/frames.h"
#include "analyzer/report/findings/kinds/finding.h"
#include "analyzer/report/waits/rows.h"
#include "analyzer/snapshot/hang.h"

#include <inttypes.h>

enum {
    IDS_SHOWN = 5,
    NAMES_SHOWN = 5,
    STACK_LINES = 6
};

static enum cf_status add_test(struct goc_finder *finder, const struct goc_stack_group *group)
{
    struct goc_finding finding = { .subject = group, .call = group->waiting_call, .stands_alone = true };
    CF_EACH (member, &group->members)
        CF_TRY(CF_PUSH(finder->arena, &finding.goroutines.all, (*member)->id));
    finding.next = cf_arena_printf(finder->arena, "gocore goroutines --id %" PRIu64 "%s", group->members.items[0]->id,
                                   goc_has(&finder->report->snapshot, GOC_HAS_VARIABLES) ? " --locals" : "");
    return goc_add_finding(finder, finding);
}

static enum cf_status find(struct goc_finder *finder)
{
    const struct goc_snapshot *snapshot = &finder->report->snapshot;
    if (!goc_is_test_timeout(snapshot->verdict))
        return CF_OK;
    CF_TRY(goc_need(finder->report, GOC_PART_GOROUTINES));
    CF_EACH (group, &snapshot->goroutines->groups)
        if (goc_running_test((*group)->stack) != NULL)
            CF_TRY(add_test(finder, *group));
    return CF_OK;
}

/* From Go 1.20 the message goes on with "running tests:" and a line for each, which has the names of subtests too. */
static void present_message(struct goc_doc *doc, const char *message)
{
    static const char mark[] = "running tests:\n";
    if (message == NULL)
        return;
    goc_say(doc, GOC_DATA, "%.*s", (int)strcspn(message, "\n"), message);
    const char *line = strstr(message, mark);
    line = line != NULL ? line + strlen(mark) : "";
    for (size_t count = 0; *line != '\0' && count < NAMES_SHOWN; count++) {
        line += strspn(line, "\t ");
        int length = (int)strcspn(line, "\n");
        goc_say(doc, GOC_PLAIN, "%s", count == 0 ? "; running: " : ", ");
        goc_say(doc, GOC_DATA, "%.*s", length, line);
        line += length + (line[length] != '\0');
    }
    goc_line(doc, GOC_DIM, "%s", *line != '\0' ? ", …" : "");
}

static void present(const struct goc_report *report, const struct goc_finding *finding, struct goc_doc *doc)
{
    const struct goc_stack_group *group = finding->subject;
    const struct goc_goroutine *first = group->members.items[0];
    const struct goc_waits_view *view = goc_view_of(report, GOC_SECTION_WAITS);
    goc_begin_finding(doc, finding->certainty, "TEST TIMED OUT: ");
    goc_say(doc, GOC_FUNCTION, "%s", goc_running_test(group->stack)->location->function);
    goc_say(doc, GOC_PLAIN, first->wait_reason != NULL ? " waits in " : " is still running in ");
    goc_say_call(doc, finding->call);
    goc_say(doc, GOC_PLAIN, ", ");
    goc_say_members(doc, group->members.items, group->members.len, IDS_SHOWN);
    goc_line(doc, GOC_PLAIN, " [%s]", goc_state_name(first));
    present_message(doc, report->snapshot.verdict->message);
    if (view != NULL && goc_blocked_of(view->waits, first->g)->cases != NULL) {
        const struct goc_g *g = first->g;
        goc_present_wait(&(struct goc_rows){ report, view, doc }, &(goc_g_list){ .items = &g, .len = 1 });
    }
    if (finding->call->location != goc_running_test(group->stack)->location)
        goc_present_stack_top(doc, group->stack, false, STACK_LINES);
    goc_end_group(doc);
}

const struct goc_finding_kind goc_hung_test_finding = { "hung_test", GOC_SECTION_CRASH, find, present };
