#include "analyzer/report/waits/deadlock_text.h"

#include "analyzer/report/common/frames.h"
#include "analyzer/report/waits/words.h"

enum {
    DEADLOCKS_IN_VERDICT = 2,
    ROWS_IN_VERDICT = 4,

    IDS_SHOWN = 5,
    OWNED_SHOWN = 4,
};

/* Those that wait on the same thing in the same place, and hold the same, share a line. */
static struct goc_waiter_rows make_rows(const struct goc_waits_view *view, struct cf_arena *arena, const goc_g_list *gs)
{
    struct goc_waiter_rows rows = { 0 };
    CF_EACH (g, gs) {
        const struct goc_blocked *blocked = goc_blocked_of(view->waits, *g);
        uint64_t distinction = cf_hash_mix(0, blocked->cases != NULL ? (uintptr_t)blocked->cases->resource : 0);
        distinction = cf_hash_mix(distinction, blocked->owned != NULL ? (uintptr_t)blocked->owned->resource : 0);
        goc_add_to_row(view, arena, &rows, *g, blocked->cases, distinction);
    }
    return rows;
}

static void say_obstacle(struct goc_doc *doc, const struct goc_waiter *waiter)
{
    const struct goc_g *writer = goc_pending_writer(waiter->resource);
    if (writer != NULL && waiter->op != GOC_OP_DRAIN) {
        goc_say(doc, GOC_PLAIN, ", behind the writer in ");
        goc_say_goroutines(doc, &writer, 1, 1);
        return;
    }
    const struct goc_g *owners[IDS_SHOWN];
    size_t count = 0;
    for (const struct goc_wait_owner *owner = waiter->resource->owners; owner != NULL; owner = owner->next) {
        if (goc_release_wakes(owner->release, waiter->op) && count++ < IDS_SHOWN)
            owners[count - 1] = owner->g;
    }
    if (count == 1 && owners[0] == waiter->g) {
        goc_say(doc, GOC_ALERT, ", which only it can release");
    } else if (count > 0) {
        goc_say(doc, GOC_PLAIN, goc_is_lock(waiter->resource) ? ", held by " : ", which needs ");
        goc_say_goroutines(doc, owners, count, IDS_SHOWN);
    } else if (waiter->resource->kind == GOC_WAIT_CHANNEL) {
        goc_say(doc, GOC_PLAIN, ", which has no %s", waiter->op == GOC_OP_SEND ? "receiver" : "sender");
    }
}

static void present_owned(const struct goc_waits_view *view, struct goc_doc *doc, const struct goc_blocked *blocked,
                          bool plural)
{
    size_t count = 0;
    for (const struct goc_wait_owner *owner = blocked->owned; owner != NULL && count < OWNED_SHOWN;
         owner = owner->next_owned) {
        if (!owner->resource->in_deadlock)
            continue;
        count++;
        goc_present_owner(view, doc, owner, plural);
    }
}

static void present_member(const struct goc_waits_view *view, struct goc_doc *doc, const struct goc_waiter_row *row)
{
    const struct goc_blocked *blocked = goc_blocked_of(view->waits, row->gs.items[0]);
    const struct goc_waiter *waiter = blocked->selects ? NULL : blocked->cases;
    goc_begin_group(doc);
    goc_say_goroutines_at(view, doc, row->gs.items, row->gs.len, IDS_SHOWN);
    goc_end_line(doc);
    goc_say_wait(view, doc, blocked, row->gs.len > 1);
    if (waiter != NULL)
        say_obstacle(doc, waiter);
    if (waiter != NULL && (waiter->op == GOC_OP_DRAIN || waiter->resource->kind == GOC_WAIT_GROUP)) {
        goc_say(doc, GOC_PLAIN, " (");
        goc_say_state(view, doc, waiter->resource);
        goc_say(doc, GOC_PLAIN, ")");
    }
    goc_end_line(doc);
    present_owned(view, doc, blocked, row->gs.len > 1);
    goc_end_group(doc);
}

static void present_victim(const struct goc_waits_view *view, struct goc_doc *doc, const struct goc_waiter_row *row)
{
    goc_say(doc, GOC_DIM, "stuck behind: ");
    goc_say_goroutines_at(view, doc, row->gs.items, row->gs.len, IDS_SHOWN);
    goc_say(doc, GOC_PLAIN, " ");
    goc_say_wait(view, doc, goc_blocked_of(view->waits, row->gs.items[0]), row->gs.len > 1);
    goc_end_line(doc);
}

static void present_rows(const struct goc_report *report, const struct goc_waits_view *view, struct goc_doc *doc,
                         const goc_g_list *gs,
                         void (*present)(const struct goc_waits_view *, struct goc_doc *,
                                         const struct goc_waiter_row *))
{
    struct cf_arena arena = { 0 };
    struct goc_waiter_rows rows = make_rows(view, &arena, gs);
    size_t rest = gs->len;
    for (size_t i = 0; i < rows.all.len && i < goc_row_limit(report, ROWS_IN_VERDICT); i++) {
        present(view, doc, rows.all.items[i]);
        rest -= rows.all.items[i]->gs.len;
    }
    if (rest > 0)
        goc_line(doc, GOC_DIM, "and %s more", goc_human_count(rest).text);
    cf_arena_fini(&arena);
}

void goc_present_deadlock(const struct goc_report *report, const struct goc_waits_view *view, struct goc_doc *doc,
                          const struct goc_deadlock *deadlock)
{
    size_t count = deadlock->members.len;
    goc_begin_group(doc);
    goc_say(doc, GOC_ALERT, "%sDEADLOCK", deadlock->likely ? "LIKELY " : "");
    goc_say(doc, GOC_STRONG, " of %s goroutine%s", goc_human_count(count).text, goc_plural(count));
    if (!deadlock->cycle)
        goc_say(doc, GOC_PLAIN, ", with none left to wake %s", count == 1 ? "it" : "them");
    if (deadlock->victims.len > 0)
        goc_say(doc, GOC_PLAIN, ", with %s more stuck behind %s", goc_human_count(deadlock->victims.len).text,
                count == 1 ? "it" : "them");
    goc_end_line(doc);
    present_rows(report, view, doc, &deadlock->members, present_member);
    present_rows(report, view, doc, &deadlock->victims, present_victim);
    goc_end_group(doc);
}

void goc_present_deadlocks(const struct goc_report *report, const struct goc_waits_view *view, struct goc_doc *doc)
{
    size_t shown = CF_MIN(view->waits->deadlocks.len, goc_row_limit(report, DEADLOCKS_IN_VERDICT));
    for (size_t i = 0; i < shown; i++) {
        if (i > 0)
            goc_end_line(doc);
        goc_present_deadlock(report, view, doc, &view->waits->deadlocks.items[i]);
    }
    if (shown < view->waits->deadlocks.len) {
        goc_say(doc, GOC_DIM, "%s more: ", goc_human_count(view->waits->deadlocks.len - shown).text);
        goc_line(doc, GOC_COMMAND, report->digest ? "gocore waits" : "gocore waits --all");
    }
    if (view->waits->deadlocks.len == 0)
        goc_line(doc, GOC_GOOD, "No deadlock found.");
}
