/* One goroutine runs all finalizers. While it waits, the objects in its queue are not freed. */
#include "analyzer/report/common/frames.h"
#include "analyzer/report/findings/kinds/finding.h"
#include "analyzer/report/waits/rows.h"
#include "analyzer/runtime/heap/specials.h"

#include <inttypes.h>

enum {
    LONG_QUEUE = 100 /* a finalizer that only waits its turn for a lock leaves a shorter one */
};

struct backlog {
    const struct goc_g *g;
    const char *what;
    uint64_t count;   /* with the one that is running */
    const char *type; /* of the first object; NULL if unknown */
};

static const struct runner {
    const char *function;
    const char *what;
    const struct goc_due_queue *queue;
} runners[] = {
    { "runtime.runfinq", "finalizer", &goc_finalizer_queue },
    { "runtime.runFinalizers", "finalizer", &goc_finalizer_queue },
    { "runtime.runCleanups", "cleanup", &goc_cleanup_queue },
};

static enum cf_status count_due(void *context, struct goc_value entry)
{
    struct backlog *backlog = context;
    cf_addr descriptor;
    if (backlog->count++ == 0 && goc_read_uint(goc_field(entry, "ot"), &descriptor) == CF_OK) {
        const struct goc_type *type = goc_type_of_descriptor(entry.rt->types, descriptor);
        backlog->type = type != NULL ? type->name : NULL;
    }
    return goc_spend(entry.rt->query, 1);
}

static enum cf_status add_runner(struct goc_finder *finder, const struct goc_waits_view *view,
                                 const struct runner *runner, const struct goc_g *g)
{
    struct backlog *backlog = cf_arena_copy(finder->arena, &(struct backlog){ g, runner->what }, sizeof *backlog);
    if (backlog == NULL)
        return CF_NO_MEMORY;
    enum cf_status status = goc_each_due(finder->report->target->rt, runner->queue, count_due, backlog);
    if (status != CF_OK)
        CF_TRY(cf_damage_note(finder->report->query->damage, status, 0, "queue of finalizers or cleanups"));
    struct goc_finding finding = { GOC_LIKELY, backlog, &goc_position_of(view, g)->call, .next = "gocore heap" };
    CF_EACH (deadlock, &view->waits->deadlocks)
        finding.stands_alone |= goc_lists(&deadlock->members, g) || goc_lists(&deadlock->victims, g);
    if (finding.stands_alone || (view->leaked != NULL && view->leaked[goc_g_index(view->waits, g)]))
        finding.certainty = GOC_PROVEN;
    else if (backlog->count < LONG_QUEUE)
        return CF_OK;
    CF_TRY(goc_add_ids(finder->arena, &finding.goroutines, &g, 1));
    return goc_add_finding(finder, finding);
}

static enum cf_status find(struct goc_finder *finder)
{
    const struct goc_waits_view *view = goc_view_of(finder->report, GOC_SECTION_WAITS);
    for (size_t i = 0; view != NULL && i < view->goroutines->groups.len; i++) {
        const struct goc_stack_group *group = view->goroutines->groups.items[i];
        const struct goc_goroutine *first = group->members.items[0];
        bool waits = goc_blocked_of(view->waits, first->g)->parked || first->status == GOC_STATUS_SYSCALL;
        const char *start = first->start->location != NULL ? first->start->location->symbol : NULL;
        for (size_t j = 0; !first->system && waits && start != NULL && j < CF_COUNT(runners); j++)
            if (strcmp(start, runners[j].function) == 0)
                CF_TRY(add_runner(finder, view, &runners[j], first->g));
    }
    return CF_OK;
}

static void present(const struct goc_report *report, const struct goc_finding *finding, struct goc_doc *doc)
{
    const struct backlog *backlog = finding->subject;
    const struct goc_waits_view *view = goc_view_of(report, GOC_SECTION_WAITS);
    const struct goc_g *g = backlog->g;
    uint64_t queued = backlog->count - (backlog->count > 0);
    goc_begin_finding(doc, finding->certainty, "BLOCKED FINALIZER");
    goc_say(doc, GOC_PLAIN, ": the %s goroutine %" PRIu64 " is stuck in ", backlog->what, g->id);
    goc_say_call(doc, finding->call);
    goc_end_line(doc);
    if (goc_blocked_of(view->waits, g)->cases != NULL)
        goc_present_wait(&(struct goc_rows){ report, view, doc }, &(goc_g_list){ .items = &g, .len = 1 });
    goc_say(doc, GOC_PLAIN, "the queue behind it has %s %s%s", goc_human_count(queued).text, backlog->what,
            goc_plural(queued));
    if (queued > 0 && backlog->type != NULL) {
        goc_say(doc, GOC_PLAIN, ", the first for a ");
        goc_say_short_type(doc, backlog->type);
    }
    goc_line(doc, GOC_PLAIN, "; the memory that the queue holds cannot be freed");
    goc_end_group(doc);
}

const struct goc_finding_kind goc_finalizer_blocked_finding = { "finalizer_blocked", GOC_SECTION_WAITS, find, present };
