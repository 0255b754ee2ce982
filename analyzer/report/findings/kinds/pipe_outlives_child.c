/* exec.Cmd.Wait waits for a pipe that some descendant of the ended child still has open. */
#include "analyzer/report/common/frames.h"
#include "analyzer/report/findings/kinds/service_finding.h"

#include <inttypes.h>

static enum cf_status find(struct goc_finder *finder)
{
    const struct goc_service *service = goc_service_of(finder);
    if (service == NULL || service->commands.len == 0)
        return CF_OK;
    const struct goc_outlived_command *first = service->commands.items;
    struct goc_finding finding = { GOC_LIKELY, first, goc_waiting_call(first->goroutine->stack) };
    CF_EACH (command, &service->commands) {
        CF_TRY(CF_PUSH(finder->arena, &finding.goroutines.all, command->goroutine->id));
        CF_TRY(CF_PUSH(finder->arena, &finding.victims.all, command->copier->id));
    }
    finding.next = cf_arena_printf(finder->arena, "gocore goroutines --id %" PRIu64, first->goroutine->id);
    return goc_add_finding(finder, finding);
}

static void present(const struct goc_report *report, const struct goc_finding *finding, struct goc_doc *doc)
{
    (void)report;
    const struct goc_outlived_command *command = finding->subject;
    goc_begin_finding(doc, finding->certainty, "PIPE OUTLIVES CHILD");
    goc_say(doc, GOC_STRONG, ": goroutine %" PRIu64, command->goroutine->id);
    if (finding->goroutines.all.len > 1)
        goc_say(doc, GOC_STRONG, " and %zu more", finding->goroutines.all.len - 1);
    goc_say(doc, GOC_STRONG, " in exec.Cmd.Wait, from ");
    goc_say_call(doc, finding->call);
    goc_end_line(doc);
    goc_say(doc, GOC_DATA, "%s", command->path != NULL ? command->path : "the child");
    goc_line(doc, GOC_PLAIN,
             " (pid %" PRId64 ") has ended, but goroutine %" PRIu64 " still waits on its pipe, descriptor %" PRId64,
             command->pid, command->copier->id, command->pipe->descriptor);
    goc_line(doc, GOC_PLAIN, "a process that it started has inherited the other end; Cmd.WaitDelay limits this wait");
    goc_end_group(doc);
}

const struct goc_finding_kind goc_pipe_outlives_child_finding = { "pipe_outlives_child", GOC_SECTION_REQUESTS, find,
                                                                  present };
