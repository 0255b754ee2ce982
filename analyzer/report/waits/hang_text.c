/* Deadlocks and leaks, for people. */
#include "analyzer/report/waits/waits.h"

#include "analyzer/report/common/frames.h"
#include "analyzer/report/waits/words.h"
#include "analyzer/runtime/sched/labels.h"

enum {
    DEADLOCKS_IN_VERDICT = 2,
    CROWDS_IN_VERDICT = 4,
    USUAL_ROWS = 50,
    HINTS_IN_VERDICT = 2,
    IDS_SHOWN = 5,
    DUTIES_SHOWN = 4,
    LEAK_STACK_LINES = 6,
};

static size_t rows_of(const struct goc_report *report, size_t in_digest)
{
    if (report->options->all)
        return SIZE_MAX;
    return report->options->top > 0 ? (size_t)report->options->top : report->digest ? in_digest : USUAL_ROWS;
}

/* Those that wait on the same thing in the same place, and hold the same, share a line. */
static struct goc_crowds crowds_of(struct goc_runtime *rt, struct cf_arena *arena, const struct goc_waits *waits,
                                   const goc_g_list *gs)
{
    struct goc_crowds crowds = { 0 };
    CF_EACH (g, gs) {
        const struct goc_blocked *blocked = goc_blocked_of(waits, *g);
        uint64_t distinction = cf_hash_mix(0, blocked->cases != NULL ? (uintptr_t)blocked->cases->resource : 0);
        distinction = cf_hash_mix(distinction, blocked->duties != NULL ? (uintptr_t)blocked->duties->resource : 0);
        goc_crowd_add(rt, arena, &crowds, *g, blocked->cases, distinction);
    }
    return crowds;
}

static void say_obstacle(struct goc_doc *doc, const struct goc_waiter *waiter)
{
    const struct goc_g *writer = goc_pending_writer(waiter->resource);
    if (writer != NULL && waiter->op != GOC_OP_DRAIN) {
        goc_say(doc, GOC_PLAIN, ", behind the writer in ");
        goc_say_goroutines(doc, &writer, 1, 1);
        return;
    }
    const struct goc_g *holders[IDS_SHOWN];
    size_t count = 0;
    for (const struct goc_wait_holder *holder = waiter->resource->holders; holder != NULL; holder = holder->next) {
        if (goc_duty_serves(holder->duty, waiter->op) && count++ < IDS_SHOWN)
            holders[count - 1] = holder->g;
    }
    if (count == 1 && holders[0] == waiter->g) {
        goc_say(doc, GOC_ALERT, ", which only it can release");
    } else if (count > 0) {
        goc_say(doc, GOC_PLAIN, goc_is_lock(waiter->resource) ? ", held by " : ", which needs ");
        goc_say_goroutines(doc, holders, count, IDS_SHOWN);
    } else if (waiter->resource->kind == GOC_WAIT_CHANNEL) {
        goc_say(doc, GOC_PLAIN, ", which has no %s", waiter->op == GOC_OP_SEND ? "receiver" : "sender");
    }
}

static void present_duties(const struct goc_report *report, struct goc_doc *doc, const struct goc_blocked *blocked,
                           bool plural)
{
    static const char *const verbs[GOC_DUTY_COUNT][2] = {
        [GOC_DUTY_UNLOCK] = { "holds", "hold" },
        [GOC_DUTY_READ_UNLOCK] = { "holds a read lock on", "hold read locks on" },
        [GOC_DUTY_DONE] = { "owes a Done to", "owe a Done to" },
        [GOC_DUTY_SEND] = { "would send on", "would send on" },
        [GOC_DUTY_RECEIVE] = { "would receive from", "would receive from" },
        [GOC_DUTY_CLOSE] = { "would close", "would close" },
    };
    size_t count = 0;
    for (const struct goc_wait_holder *duty = blocked->duties; duty != NULL && count < DUTIES_SHOWN;
         duty = duty->next_duty) {
        if (!duty->resource->in_deadlock)
            continue;
        count++;
        goc_say(doc, GOC_PLAIN, "%s ", verbs[duty->duty][plural]);
        goc_say_resource(report, doc, duty->resource);
        goc_say(doc, GOC_PLAIN, " ");
        goc_say_evidence(doc, duty);
        goc_end_line(doc);
    }
}

static void present_member(const struct goc_report *report, struct goc_doc *doc, const struct goc_waits *waits,
                           const struct goc_crowd *crowd)
{
    const struct goc_blocked *blocked = goc_blocked_of(waits, crowd->gs.items[0]);
    const struct goc_waiter *waiter = blocked->selects ? NULL : blocked->cases;
    goc_begin_group(doc);
    goc_say_parked(report->target->rt, doc, crowd->gs.items, crowd->gs.len, IDS_SHOWN);
    goc_end_line(doc);
    goc_say_wait(report, doc, blocked, crowd->gs.len > 1);
    if (waiter != NULL)
        say_obstacle(doc, waiter);
    if (waiter != NULL && (waiter->op == GOC_OP_DRAIN || waiter->resource->kind == GOC_WAIT_GROUP)) {
        goc_say(doc, GOC_PLAIN, " (");
        goc_say_state(report->target->rt, doc, waiter->resource);
        goc_say(doc, GOC_PLAIN, ")");
    }
    goc_end_line(doc);
    present_duties(report, doc, blocked, crowd->gs.len > 1);
    goc_end_group(doc);
}

static void present_victim(const struct goc_report *report, struct goc_doc *doc, const struct goc_waits *waits,
                           const struct goc_crowd *crowd)
{
    goc_say(doc, GOC_DIM, "stuck behind: ");
    goc_say_parked(report->target->rt, doc, crowd->gs.items, crowd->gs.len, IDS_SHOWN);
    goc_say(doc, GOC_PLAIN, " ");
    goc_say_wait(report, doc, goc_blocked_of(waits, crowd->gs.items[0]), crowd->gs.len > 1);
    goc_end_line(doc);
}

static void present_crowds(const struct goc_report *report, struct goc_doc *doc, const struct goc_waits *waits,
                           const goc_g_list *gs,
                           void (*present)(const struct goc_report *, struct goc_doc *, const struct goc_waits *,
                                           const struct goc_crowd *))
{
    struct cf_arena arena = { 0 };
    struct goc_crowds crowds = crowds_of(report->target->rt, &arena, waits, gs);
    size_t rest = gs->len;
    for (size_t i = 0; i < crowds.all.len && i < rows_of(report, CROWDS_IN_VERDICT); i++) {
        present(report, doc, waits, crowds.all.items[i]);
        rest -= crowds.all.items[i]->gs.len;
    }
    if (rest > 0)
        goc_line(doc, GOC_DIM, "and %s more", goc_human_count(rest).text);
    cf_arena_fini(&arena);
}

static void present_deadlock(const struct goc_report *report, struct goc_doc *doc, const struct goc_waits *waits,
                             const struct goc_deadlock *deadlock)
{
    size_t count = deadlock->members.len;
    goc_begin_group(doc);
    goc_say(doc, GOC_ALERT, "DEADLOCK");
    goc_say(doc, GOC_STRONG, " of %s goroutine%s", goc_human_count(count).text, goc_plural(count));
    if (!deadlock->cycle)
        goc_say(doc, GOC_PLAIN, ", with none left to wake %s", count == 1 ? "it" : "them");
    if (deadlock->victims.len > 0)
        goc_say(doc, GOC_PLAIN, ", with %s more stuck behind %s", goc_human_count(deadlock->victims.len).text,
                count == 1 ? "it" : "them");
    goc_end_line(doc);
    present_crowds(report, doc, waits, &deadlock->members, present_member);
    present_crowds(report, doc, waits, &deadlock->victims, present_victim);
    goc_end_group(doc);
}

void goc_present_deadlocks(const struct goc_report *report, struct goc_doc *doc, const struct goc_waits *waits)
{
    size_t shown = CF_MIN(waits->deadlocks.len, rows_of(report, DEADLOCKS_IN_VERDICT));
    for (size_t i = 0; i < shown; i++) {
        if (i > 0)
            goc_end_line(doc);
        present_deadlock(report, doc, waits, &waits->deadlocks.items[i]);
    }
    if (shown < waits->deadlocks.len) {
        goc_say(doc, GOC_DIM, "%s more: ", goc_human_count(waits->deadlocks.len - shown).text);
        goc_line(doc, GOC_COMMAND, report->digest ? "gocore waits" : "gocore waits --all");
    }
    if (waits->deadlocks.len == 0)
        goc_line(doc, GOC_GOOD, "No deadlock found.");
}

void goc_present_deadlock_verdict(const struct goc_report *report, struct goc_doc *doc)
{
    const struct goc_waits *waits = report->digest ? goc_name_waits(report->target) : NULL;
    if (waits == NULL || waits->deadlocks.len == 0)
        return;
    goc_present_deadlocks(report, doc, waits);
    goc_end_line(doc);
}

static bool is_hint(const struct goc_resource *resource)
{
    return !resource->waiters->g->system &&
           (goc_is_lock(resource) || (resource->kind == GOC_WAIT_GROUP && resource->holders == NULL));
}

static void present_hint(const struct goc_report *report, struct goc_doc *doc, const struct goc_resource *resource)
{
    struct goc_runtime *rt = report->target->rt;
    const struct goc_wait_holder *holder = resource->holders;
    goc_say(doc, GOC_PLAIN, "  blocked: ");
    goc_say_parked(rt, doc, &resource->waiters->g, 1, 1);
    goc_say(doc, GOC_PLAIN, ", on ");
    goc_say_resource(report, doc, resource);
    goc_end_line(doc);
    goc_say(doc, GOC_PLAIN, "    ");
    goc_say_state(rt, doc, resource);
    if (holder != NULL) {
        goc_say(doc, GOC_PLAIN, "; held by ");
        goc_say_parked(rt, doc, &holder->g, 1, 1);
        goc_line(doc, GOC_PLAIN, "%s", holder->next != NULL ? " and others" : "");
    } else {
        goc_line(doc, GOC_PLAIN, goc_is_lock(resource) ? "; holder unknown" : "; no goroutine is known to owe a Done");
    }
}

void goc_present_hang_hints(const struct goc_report *report, struct goc_doc *doc)
{
    const struct goc_waits *waits = report->digest ? goc_name_waits(report->target) : NULL;
    const struct goc_resource *best[HINTS_IN_VERDICT] = { 0 };
    if (waits == NULL || waits->deadlocks.len > 0)
        return;
    CF_EACH (resource, &waits->resources) {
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
        present_hint(report, doc, best[i]);
}

static void present_leak_cause(const struct goc_report *report, struct goc_doc *doc, const struct goc_waits *waits,
                               const struct goc_leak *leak)
{
    const struct goc_blocked *blocked = goc_blocked_of(waits, leak->members.items[0]);
    const struct goc_resource *resource = blocked->cases->resource;
    bool shared = true;
    CF_EACH (g, &leak->members)
        shared &= goc_blocked_of(waits, *g)->cases->resource == resource;
    goc_say(doc, GOC_PLAIN, "%s", shared ? "" : "the first ");
    goc_say_wait(report, doc, blocked, shared && leak->members.len > 1);
    if (resource->addr != 0 && !blocked->selects) {
        goc_say(doc, GOC_PLAIN, ": ");
        goc_say_state(report->target->rt, doc, resource);
    }
    goc_end_line(doc);
    if (resource->addr != 0)
        goc_line(doc, GOC_PLAIN, "nothing that can still run can reach %s",
                 blocked->cases->next_case != NULL ? "any of them" : "it");
}

static void present_leak(const struct goc_report *report, struct goc_doc *doc, const struct goc_waits *waits,
                         const struct goc_leak *leak, bool proven)
{
    struct goc_runtime *rt = report->target->rt;
    size_t count = leak->members.len;
    goc_begin_group(doc);
    goc_say(doc, GOC_ALERT, "LEAK");
    goc_say(doc, GOC_STRONG, " of %s goroutine%s in ", goc_human_count(count).text, goc_plural(count));
    goc_say_call(doc, goc_waiting_call(leak->stack));
    goc_say(doc, GOC_PLAIN, ", pinning ");
    if (proven)
        goc_say(doc, GOC_PLAIN, "%s of heap and ", goc_human_size(leak->heap_bytes).text);
    goc_line(doc, GOC_PLAIN, "%s of stack", goc_human_size(leak->stack_bytes).text);
    present_leak_cause(report, doc, waits, leak);
    goc_say_goroutines(doc, leak->members.items, count, report->options->all ? SIZE_MAX : IDS_SHOWN);
    const char *separator = count > 1 ? "; the first is labelled " : ", labelled ";
    CF_EACH (label, &goc_labels_of(rt, leak->members.items[0])->all) {
        goc_say(doc, GOC_PLAIN, "%s", separator);
        goc_say(doc, GOC_DATA, "%s=%s", label->key, label->value);
        separator = " ";
    }
    goc_end_line(doc);
    goc_present_stack_top(doc, leak->stack, report->options->all, report->options->all ? SIZE_MAX : LEAK_STACK_LINES);
    struct goc_call creator = goc_created_by(rt, leak->members.items[0]);
    goc_present_creator(doc, &creator, 0);
    goc_end_group(doc);
}

void goc_present_leaks(const struct goc_report *report, struct goc_doc *doc, const struct goc_waits *waits,
                       const struct goc_leaks *leaks)
{
    size_t shown = CF_MIN(leaks->all.len, rows_of(report, CROWDS_IN_VERDICT));
    for (size_t i = 0; i < shown; i++) {
        if (i > 0)
            goc_end_line(doc);
        present_leak(report, doc, waits, &leaks->all.items[i], leaks->proven);
    }
    if (shown < leaks->all.len)
        goc_line(doc, GOC_DIM, "and %s more groups; --all lists each", goc_human_count(leaks->all.len - shown).text);
    if (leaks->all.len == 0)
        goc_line(doc, leaks->proven ? GOC_GOOD : GOC_PLAIN,
                 leaks->proven ? "No leak found." : "Unknown: the heap cannot be read in full.");
    if (leaks->ignored > 0)
        goc_line(doc, GOC_DIM, "%s more left out by --ignore", goc_human_count(leaks->ignored).text);
}
