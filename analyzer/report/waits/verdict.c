#include "analyzer/report/waits/verdict.h"

#include "analyzer/report/waits/words.h"

enum {
    HINTS_IN_VERDICT = 2
};

static bool is_hint(const struct goc_resource *resource)
{
    return !resource->waiters->g->system && goc_is_lock(resource);
}

static void present_hint(const struct goc_waits_view *view, struct goc_doc *doc, const struct goc_resource *resource)
{

    const struct goc_wait_owner *owner = resource->owners;
    goc_say(doc, GOC_PLAIN, "  blocked: ");
    goc_say_goroutines_at(view, doc, &resource->waiters->g, 1, 1);
    goc_say(doc, GOC_PLAIN, ", on ");
    goc_say_resource(view, doc, resource);
    goc_end_line(doc);
    goc_say(doc, GOC_PLAIN, "    ");
    goc_say_state(view, doc, resource);
    if (owner != NULL) {
        goc_say(doc, GOC_PLAIN, "; held by ");
        goc_say_goroutines_at(view, doc, &owner->g, 1, 1);
        goc_line(doc, GOC_PLAIN, "%s", owner->next != NULL ? " and others" : "");
    } else {
        goc_line(doc, GOC_PLAIN, "; holder unknown");
    }
}

/* A main that waits for the wrong thing often looks like one that is healthy. Whoever knows the program can tell. */
static void present_main(const struct goc_waits_view *view, struct goc_doc *doc)
{
    const struct goc_g *g = view->waits->gs;
    if (view->waits->g_count == 0 || g->id != 1 || (g->status != GOC_STATUS_WAITING && g->status != GOC_STATUS_SYSCALL))
        return;
    const struct goc_wait_position *position = goc_position_of(view, g);
    const struct goc_call *own = goc_waiting_call(position->stack);
    const struct goc_blocked *blocked = goc_blocked_of(view->waits, g);
    const struct goc_waiter *waiter = blocked->selects ? NULL : blocked->cases;
    if (own == NULL ||
        (waiter != NULL && (goc_is_lock(waiter->resource) || waiter->resource->kind == GOC_WAIT_EMPTY_SELECT)))
        return;
    goc_say(doc, GOC_PLAIN, "  waiting: ");
    goc_say_goroutines_at(view, doc, &g, 1, 1);
    if (own != goc_user_call(position->stack) && own[-1].location->function != NULL) {
        goc_say(doc, GOC_PLAIN, " is in ");
        goc_say(doc, GOC_FUNCTION, "%s", own[-1].location->function);
    } else if (waiter != NULL) {
        goc_say(doc, GOC_PLAIN, " ");
        goc_say_wait(view, doc, blocked, false);
    } else {
        goc_say(doc, GOC_PLAIN, " [%s]", g->wait_reason != NULL ? g->wait_reason : goc_status_name(g->status));
    }
    goc_end_line(doc);
    const struct goc_wait_owner *owner = waiter != NULL ? waiter->resource->owners : NULL;
    if (owner == NULL)
        return;
    goc_say(doc, GOC_PLAIN, "    which needs ");
    goc_say_goroutines_at(view, doc, &owner->g, 1, 1);
    goc_line(doc, GOC_PLAIN, "%s", owner->next != NULL ? " and others" : "");
}

void goc_present_hang_hints(const struct goc_report *report, struct goc_doc *doc)
{
    const struct goc_waits_view *view = report->digest ? goc_view_of(report, GOC_SECTION_WAITS) : NULL;
    const struct goc_resource *best[HINTS_IN_VERDICT] = { 0 };
    if (view == NULL || view->waits->deadlocks.len > 0)
        return;
    CF_EACH (resource, &view->waits->resources) {
        const struct goc_resource *candidate = is_hint(*resource) ? *resource : NULL;
        for (size_t i = 0; i < HINTS_IN_VERDICT && candidate != NULL; i++) {
            const struct goc_resource *other = best[i];
            if (other == NULL || other->waiter_count < candidate->waiter_count) {
                best[i] = candidate;
                candidate = other;
            }
        }
    }
    for (size_t i = 0; i < HINTS_IN_VERDICT && best[i] != NULL; i++)
        present_hint(view, doc, best[i]);
    present_main(view, doc);
}
