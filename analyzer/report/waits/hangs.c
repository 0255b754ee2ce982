#include "analyzer/report/waits/hangs.h"

#include "analyzer/extract/goroutines.h"
#include "analyzer/snapshot/hang.h"

enum {
    NAMED_STALLS = 16
};

static enum cf_status add_names(struct goc_runtime *rt, struct goc_waits_view *view)
{
    struct cf_arena *arena = rt->query->arena;
    goc_g_list gs = { 0 };
    for (size_t i = 0; i < view->stalls->all.len && i < NAMED_STALLS; i++) {
        const struct goc_stall *stall = view->stalls->all.items[i];
        CF_TRY(CF_PUSH(arena, &gs, stall->members.items[0]));
        if (stall->cycles > 0 && stall->members.len > 1)
            CF_TRY(CF_PUSH(arena, &gs, stall->members.items[1]));
        if (stall->victims.len > 0)
            CF_TRY(CF_PUSH(arena, &gs, stall->victims.items[0]));
    }
    if (gs.len == 0)
        return CF_OK;
    struct goc_resource_details *details =
        cf_arena_copy(arena, view->details, view->waits->resources.len * sizeof *details);
    if (details == NULL)
        return CF_NO_MEMORY;
    view->details = details;
    return goc_name_waits_of(rt, view->waits, &gs, details);
}

static enum cf_status add_stalls(struct goc_report *report, const struct goc_leaks *leaks, struct goc_waits_view *view)
{
    const struct goc_verdict *verdict = report->snapshot.verdict;
    struct goc_stalls *stalls = CF_NEW(report->query->arena, struct goc_stalls, 1);
    if (stalls == NULL)
        return CF_NO_MEMORY;
    enum goc_stall_occasion occasion = goc_is_test_timeout(verdict) ? GOC_STALLS_OF_TIMEOUT
                                       : goc_did_not_crash(verdict) ? GOC_STALLS_OF_HANG
                                                                    : GOC_STALLS_OF_CRASH;
    CF_TRY(goc_find_stalls(report->target, view->waits, view->details, leaks, occasion, stalls));
    view->stalls = stalls;
    view->leaked = leaks->wakeable.leaked;
    view->proof = leaks->wakeable.proof;
    return add_names(report->target->rt, view);
}

static bool has_lost_goroutines(struct goc_runtime *rt)
{
    const struct goc_goroutine_list *list = goc_all_goroutines(rt, NULL);
    bool lost = list == NULL || list->incomplete;
    for (size_t i = 0; !lost && i < list->groups.len; i++) {
        const struct goc_stack_group *group = list->groups.items[i];
        lost = group->stack->status != CF_OK && group->members.items[0]->status == GOC_STATUS_WAITING;
    }
    return lost;
}

/* What cut the search for holders short can hide a deadlock only if some holder stayed unknown. */
static enum cf_status add_doubts(struct goc_report *report, struct goc_waits_view *view)
{
    struct cf_arena *arena = report->query->arena;
    struct cf_map explained = { 0 }; /* those that wait behind a missed Unlock */
    CF_EACH (held, &view->held->all)
        for (size_t i = 0; i < held->waiters.len && !held->doubtful; i++)
            CF_TRY(cf_map_put(arena, &explained, held->waiters.items[i]->id, held));
    CF_EACH (resource, &view->waits->resources)
        if (goc_is_lock(*resource) && (*resource)->owners == NULL && !(*resource)->changing_hands &&
            cf_map_get(&explained, (*resource)->waiters->g->id) == NULL)
            for (const struct goc_waiter *waiter = (*resource)->waiters; waiter != NULL; waiter = waiter->next)
                CF_TRY(CF_PUSH(arena, &view->doubted, waiter->g));
    CF_EACH (cutoff, &goc_query_notes(report->query)->cutoffs)
        if (strcmp(cutoff->question, "deadlock") == 0 ||
            (strcmp(cutoff->question, "lock_owner") == 0 && view->doubted.len > 0))
            CF_TRY(CF_PUSH(arena, &view->doubts, cutoff->reason));
    if (report->target->forced)
        CF_TRY(CF_PUSH(arena, &view->doubts, "what was read with --force may be wrong; name the core's own binary"));
    else if (view->waits->incomplete || has_lost_goroutines(report->target->rt))
        CF_TRY(CF_PUSH(arena, &view->doubts, "not all goroutines and their waits could be read; take a whole core"));
    return CF_OK;
}

enum cf_status goc_prepare_hangs(struct goc_report *report, struct goc_waits_view *view, struct cf_error *error)
{
    const struct goc_report_options *options = report->options;
    struct goc_leaks *leaks = CF_NEW(report->query->arena, struct goc_leaks, 1);
    enum cf_status status = leaks != NULL ? add_doubts(report, view) : CF_NO_MEMORY;
    if (status == CF_OK && (options->leaks || report->digest))
        status = goc_need(report, GOC_PART_VERDICT);
    if (status == CF_OK && (options->leaks || (report->digest && goc_may_have_hung(report->snapshot.verdict)))) {
        struct goc_leak_options asked = { !options->leaks, options->ignore.items, options->ignore.len };
        CF_TRY(goc_find_leaks(report->target, view->waits, view->details, asked, error, leaks));
        view->leaks = options->leaks ? leaks : NULL;
        status = add_stalls(report, leaks, view);
    }
    return status == CF_OK ? CF_OK : cf_fail(error, status, "cannot tell what is stuck: %s", cf_status_text(status));
}
