#include "analyzer/report/findings/kinds/held_lock.h"

#include "analyzer/report/waits/rows.h"
#include "analyzer/report/waits/words.h"

#include <inttypes.h>

static bool never_wake(const struct goc_waits_view *view, const goc_g_list *gs)
{
    CF_EACH (g, gs)
        if (view->leaked == NULL || !view->leaked[goc_g_index(view->waits, *g)])
            return false;
    return true;
}

/* The stall that `g` leads, if the finding `stuck` has more than a possibility to say of it. */
static const struct goc_stall *stall_of(const struct goc_waits_view *view, const struct goc_g *g)
{
    for (size_t i = 0; view->stalls != NULL && i < view->stalls->all.len; i++) {
        const struct goc_stall *stall = view->stalls->all.items[i];
        if (stall->ground != GOC_STALL_UNSERVED && goc_lists(&stall->members, g))
            return stall;
    }
    return NULL;
}

/* A stall knows of victims that wait on channels too. */
static const goc_g_list *behind_waiters(const struct goc_waits_view *view, const struct goc_held_lock *held)
{
    const struct goc_stall *stall = held->not_released ? stall_of(view, held->waiters.items[0]) : NULL;
    bool same = stall != NULL && stall->members.len == held->waiters.len;
    return same && stall->victims.len > held->behind.len ? &stall->victims : &held->behind;
}

static enum cf_status add_held_lock(struct goc_finder *finder, const struct goc_waits_view *view,
                                    const struct goc_held_lock *held)
{
    struct cf_arena *arena = finder->arena;
    struct goc_finding finding = { held->doubtful ? GOC_POSSIBLE : GOC_LIKELY, held, .next = "gocore waits" };
    const goc_g_list *behind = behind_waiters(view, held);
    if (held->not_released && never_wake(view, &held->waiters))
        finding.certainty = GOC_PROVEN;
    else if (!held->not_released && (never_wake(view, &held->owners) || stall_of(view, held->owner->g) != NULL))
        return CF_OK;
    const goc_g_list *blamed = held->not_released ? &held->waiters : &held->owners;
    finding.call = held->missed.how > GOC_MISS_ON_PANIC ? &held->missed.all.items->lock
                                                        : &goc_position_of(view, blamed->items[0])->call;
    CF_TRY(goc_add_ids(arena, &finding.goroutines, blamed->items, blamed->len));
    if (!held->not_released) {
        finding.next = cf_arena_printf(arena, "gocore goroutines --id %" PRIu64, held->owner->g->id);
        CF_TRY(goc_add_ids(arena, &finding.victims, held->waiters.items, held->waiters.len));
    }
    CF_TRY(goc_add_ids(arena, &finding.victims, behind->items, behind->len));
    return goc_add_finding(finder, finding);
}

enum cf_status goc_add_held_locks(struct goc_finder *finder, bool not_released)
{
    const struct goc_waits_view *view = goc_view_of(finder->report, GOC_SECTION_WAITS);
    if (view == NULL)
        return CF_OK;
    CF_EACH (held, &view->held->all)
        CF_TRY(held->not_released == not_released ? add_held_lock(finder, view, held) : CF_OK);
    return CF_OK;
}

void goc_begin_held_lock(const struct goc_report *report, const struct goc_finding *finding, struct goc_doc *doc,
                         const char *words)
{
    const struct goc_held_lock *held = finding->subject;
    size_t count = held->waiters.len + behind_waiters(goc_view_of(report, GOC_SECTION_WAITS), held)->len;
    goc_begin_finding(doc, finding->certainty, words);
    goc_say(doc, GOC_STRONG, ": ");
    goc_say_resource(goc_view_of(report, GOC_SECTION_WAITS), doc, held->lock);
    if (held->count > 1)
        goc_say(doc, GOC_PLAIN, " and %s more like it", goc_human_count(held->count - 1).text);
    goc_say(doc, GOC_PLAIN, ", with %s goroutine%s waiting", goc_human_count(count).text, goc_plural(count));
    if (held->stalled_for > 0)
        goc_say(doc, GOC_PLAIN, ", %sfor at least %s", count > 1 ? "the first " : "",
                goc_human_duration(held->stalled_for).text);
    goc_end_line(doc);
}

void goc_end_held_lock(const struct goc_report *report, const struct goc_finding *finding, struct goc_doc *doc)
{
    const struct goc_held_lock *held = finding->subject;
    struct goc_rows rows = { report, goc_view_of(report, GOC_SECTION_WAITS), doc, .by_line = held->count > 1 };
    goc_present_victims(&rows, &held->waiters);
    goc_present_victims(&rows, behind_waiters(rows.view, held));
    goc_end_group(doc);
}
