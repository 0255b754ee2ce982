#include "analyzer/report/waits/rows.h"

#include "analyzer/report/common/frames.h"

enum {
    ROWS_IN_VERDICT = 4,
    IDS_SHOWN = 5,
    OWNED_SHOWN = 4,
};

/* The same for goroutines that wait on the same things. */
static uint64_t wait_key(const struct goc_blocked *blocked)
{
    uint64_t key = 0;
    for (const struct goc_waiter *waiter = blocked->cases; waiter != NULL; waiter = waiter->next_case)
        key += cf_hash_mix(waiter->op, waiter->resource->index);
    return key;
}

static struct goc_waiter_rows make_rows(const struct goc_rows *r, struct cf_arena *arena, const goc_g_list *gs)
{
    struct goc_waiter_rows rows = { 0 };
    CF_EACH (g, gs) {
        const struct goc_blocked *blocked = goc_blocked_of(r->view->waits, *g);
        uint64_t owned = blocked->owned != NULL ? (uintptr_t)blocked->owned->resource : 0;
        uint64_t op = blocked->cases != NULL && !blocked->selects ? blocked->cases->op : GOC_OP_COUNT;
        goc_add_to_row(r->view, arena, &rows, *g, blocked->cases,
                       r->by_line ? op : cf_hash_mix(wait_key(blocked), owned));
    }
    return rows;
}

/* Adds what they wait on, and tells whether that is said of several. */
static bool say_wait(const struct goc_rows *r, const goc_g_list *gs, const char *if_same, const char *if_different)
{
    const struct goc_blocked *first = goc_blocked_of(r->view->waits, gs->items[0]);
    bool shared = true;
    for (size_t i = 1; shared && i < gs->len; i++)
        shared = wait_key(goc_blocked_of(r->view->waits, gs->items[i])) == wait_key(first);
    goc_say(r->doc, GOC_PLAIN, "%s", shared ? if_same : if_different);
    goc_say_wait(r->view, r->doc, first, shared && gs->len > 1);
    return shared && gs->len > 1;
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
        goc_say(doc, GOC_PLAIN,
                waiter->op == GOC_OP_LOCK || goc_is_lock(waiter->resource) ? ", held by " : ", which needs ");
        goc_say_goroutines(doc, owners, count, IDS_SHOWN);
    } else if (waiter->resource->kind == GOC_WAIT_CHANNEL && waiter->resource->in_deadlock) {
        goc_say(doc, GOC_PLAIN, ", which has no %s", waiter->op == GOC_OP_SEND ? "receiver" : "sender");
    } else if (waiter->resource->kind == GOC_WAIT_GROUP) {
        goc_say(doc, GOC_PLAIN, ", to which no goroutine is known to owe a Done");
    } else if (goc_is_lock(waiter->resource)) {
        goc_say(doc, GOC_PLAIN, ", whose holder is unknown");
    }
}

static bool has_telling_state(const struct goc_waiter *waiter)
{
    const struct goc_resource *resource = waiter->resource;
    return waiter->op == GOC_OP_DRAIN || resource->kind == GOC_WAIT_GROUP || resource->kind == GOC_WAIT_WEIGHTED ||
           resource->kind == GOC_WAIT_COROUTINE ||
           (resource->kind == GOC_WAIT_CHANNEL && (resource->channel.cap > 0 || !resource->in_deadlock));
}

void goc_present_wait(const struct goc_rows *rows, const goc_g_list *gs)
{
    const struct goc_blocked *blocked = goc_blocked_of(rows->view->waits, gs->items[0]);
    const struct goc_waiter *waiter = blocked->selects ? NULL : blocked->cases;
    bool plural = say_wait(rows, gs, "", "the first ");
    if (waiter != NULL)
        say_obstacle(rows->doc, waiter);
    if (waiter != NULL && has_telling_state(waiter)) {
        goc_say(rows->doc, GOC_PLAIN, " (");
        goc_say_state(rows->view, rows->doc, waiter->resource);
        goc_say(rows->doc, GOC_PLAIN, ")");
    }
    goc_end_line(rows->doc);
    bool in_deadlock = blocked->cases != NULL && blocked->cases->resource->in_deadlock;
    size_t count = 0;
    for (const struct goc_wait_owner *owner = blocked->owned; owner != NULL && count < OWNED_SHOWN;
         owner = owner->next_owned) {
        if (in_deadlock && !owner->resource->in_deadlock)
            continue;
        count++;
        goc_say(rows->doc, GOC_PLAIN, "%s", plural && rows->by_line ? "the first " : "");
        goc_present_owner(rows->view, rows->doc, owner, plural && !rows->by_line);
    }
}

static void present_member(const struct goc_rows *r, const goc_g_list *gs)
{
    goc_begin_group(r->doc);
    goc_say_goroutines_at(r->view, r->doc, gs->items, gs->len, IDS_SHOWN);
    goc_end_line(r->doc);
    goc_present_wait(r, gs);
    goc_end_group(r->doc);
}

static void present_victim(const struct goc_rows *r, const goc_g_list *gs)
{
    goc_say(r->doc, GOC_DIM, "stuck behind: ");
    goc_say_goroutines_at(r->view, r->doc, gs->items, gs->len, IDS_SHOWN);
    say_wait(r, gs, " ", "; the first ");
    goc_end_line(r->doc);
}

static void present_rows(const struct goc_rows *r, const goc_g_list *gs,
                         void (*present)(const struct goc_rows *, const goc_g_list *))
{
    struct cf_arena arena = { 0 };
    struct goc_waiter_rows rows = make_rows(r, &arena, gs);
    size_t rest = gs->len;
    for (size_t i = 0; i < rows.all.len && i < goc_row_limit(r->report, ROWS_IN_VERDICT); i++) {
        present(r, &rows.all.items[i]->gs);
        rest -= rows.all.items[i]->gs.len;
    }
    if (rest > 0)
        goc_line(r->doc, GOC_DIM, "and %s more", goc_human_count(rest).text);
    cf_arena_fini(&arena);
}

void goc_present_members(const struct goc_rows *rows, const goc_g_list *gs)
{
    present_rows(rows, gs, present_member);
}

void goc_present_victims(const struct goc_rows *rows, const goc_g_list *gs)
{
    present_rows(rows, gs, present_victim);
}

void goc_say_victim_count(struct goc_doc *doc, size_t members, size_t victims)
{
    if (victims > 0)
        goc_say(doc, GOC_PLAIN, ", with %s more stuck behind %s", goc_human_count(victims).text,
                members == 1 ? "it" : "them");
}
