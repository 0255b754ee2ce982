#include "analyzer/analysis/waits/leaks/leaks.h"

#include "analyzer/analysis/waits/leaks/marking.h"
#include "analyzer/extract/goroutines.h"
#include "corefile/base/pattern.h"

/* Bounds the quadratic case: a chain of goroutines that each keep the next alive can take one pass per link. */
enum {
    MAX_CHECKS = 200000000
};

/* Goroutines in these packages wait for ever by design, or only because a leaked test does. */
static const char *const background_packages[] = { "testing.", "testing/", "os/signal." };

struct search {
    struct goc_target *target;
    const struct goc_waits *waits;
    const struct goc_resource_details *details;
    struct goc_reach *reach; /* NULL if the heap cannot be read */
    struct cf_pattern **patterns;
    size_t pattern_count;
    bool *leaked; /* by goroutine */
    struct cf_arena arena;
};

static bool can_wake(const struct search *search, const struct goc_g *g)
{
    const struct goc_blocked *blocked = goc_blocked_of(search->waits, g);
    if (!blocked->parked || blocked->cases == NULL || g->system)
        return true;
    for (const struct goc_waiter *waiter = blocked->cases; waiter != NULL; waiter = waiter->next_case) {
        const struct goc_resource *resource = waiter->resource;
        if (resource->kind == GOC_WAIT_NIL_CHANNEL || resource->kind == GOC_WAIT_EMPTY_SELECT)
            continue;
        if (resource->kind == GOC_WAIT_SLEEP || resource->kind == GOC_WAIT_NETPOLL ||
            resource->kind == GOC_WAIT_SEMAPHORE || resource->kind == GOC_WAIT_INIT ||
            search->details[resource->index].due != 0 || search->reach == NULL ||
            goc_reach_has(search->reach, resource->addr))
            return true;
    }
    return false;
}

/* Marks from each goroutine that can wake, until no more can. Passes alternate in direction to follow chains faster. */
static enum cf_status mark_wakeable(struct search *search, size_t count)
{
    memset(search->leaked, true, count);
    bool changed = true;
    for (size_t pass = 0; changed; pass++) {
        if (pass * count > MAX_CHECKS)
            return CF_LIMIT;
        CF_TRY(goc_spend(search->target->query, count));
        changed = false;
        for (size_t step = 0; step < count; step++) {
            size_t i = pass % 2 == 0 ? step : count - 1 - step;
            if (!search->leaked[i] || !can_wake(search, &search->waits->gs[i]))
                continue;
            search->leaked[i] = false;
            changed = true;
            if (search->reach != NULL)
                CF_TRY(goc_reach_add(search->reach, &search->waits->gs[i], NULL));
        }
    }
    return search->reach == NULL || goc_reach_is_complete(search->reach) ? CF_OK : CF_INVALID;
}

static bool matches(const struct search *search, const struct goc_location *location)
{
    for (size_t i = 0; location != NULL && i < search->pattern_count; i++)
        if (cf_pattern_matches(search->patterns[i], location->function))
            return true;
    return false;
}

static bool is_ignored(const struct search *search, const struct goc_stack_group *group)
{
    for (size_t i = 0; i < group->stack->len; i++)
        if (matches(search, group->stack->calls[i].location))
            return true;
    return matches(search, group->members.items[0]->creator->location);
}

/* Whether it waits for ever by design. That includes main in `select {}`, which leaves the work to other goroutines. */
static bool is_background(const struct search *search, const struct goc_stack_group *group)
{
    const struct goc_g *first = group->members.items[0]->g;
    const struct goc_waiter *waiter = goc_blocked_of(search->waits, first)->cases;
    const struct goc_call *call = goc_user_call(group->stack);
    if (call == NULL || (first->id == 1 && waiter != NULL && waiter->resource->kind == GOC_WAIT_EMPTY_SELECT))
        return true;
    for (size_t i = 0; call->location->function != NULL && i < CF_COUNT(background_packages); i++)
        if (cf_has_prefix(call->location->function, background_packages[i]))
            return true;
    return false;
}

static enum cf_status add_group(struct search *search, const struct goc_stack_group *group, struct goc_leaks *leaks)
{
    struct cf_arena *arena = search->target->rt->query->arena;
    struct goc_leak leak = { group->stack };
    CF_EACH (member, &group->members) {
        const struct goc_g *g = (*member)->g;
        if (!search->leaked[g - search->waits->gs])
            continue;
        CF_TRY(CF_PUSH(arena, &leak.members, g));
        leak.stack_bytes += g->stack.end - g->stack.start;
    }
    if (leak.members.len == 0 || is_background(search, group))
        return CF_OK;
    if (is_ignored(search, group)) {
        leaks->ignored += leak.members.len;
        return CF_OK;
    }
    for (size_t i = 0; search->reach != NULL && i < leak.members.len; i++)
        CF_TRY(goc_reach_add(search->reach, leak.members.items[i], &leak.heap_bytes));
    return CF_PUSH(arena, &leaks->all, leak);
}

static int compare_leaks(const void *a, const void *b)
{
    const struct goc_leak *left = a;
    const struct goc_leak *right = b;
    if (left->members.len != right->members.len)
        return CF_ORDER(right->members.len, left->members.len);
    return CF_ORDER(left->members.items[0]->id, right->members.items[0]->id);
}

static void note_unproven(struct goc_target *target, enum cf_status status)
{
    const char *cause = target->process->shrunk ? "the heap was left out when this core was shrunk"
                                                : "not all pointers could be followed";
    cf_damage_missing(target->query->damage,
                      "%s, so only goroutines on nil channels and empty selects are listed as leaks", cause);
    goc_note_cutoff(target->query, "leak", "%s: %s", cause, cf_status_text(status));
}

static enum cf_status find(struct search *search, struct goc_leaks *leaks)
{
    struct goc_runtime *rt = search->target->rt;
    size_t count = search->waits->g_count;
    search->leaked = CF_NEW(&search->arena, bool, count + 1);
    if (search->leaked == NULL)
        return CF_NO_MEMORY;
    enum cf_status status =
        search->target->process->shrunk
            ? CF_NOT_DUMPED
            : goc_open_waiter_reach(search->target, search->waits, &(goc_addr_list){ 0 }, &search->reach);
    if (status == CF_OK)
        status = mark_wakeable(search, count);
    CF_TRY(goc_query_status(rt->query));
    leaks->proven = status == CF_OK;
    if (!leaks->proven) {
        note_unproven(search->target, status);
        goc_reach_close(search->reach);
        search->reach = NULL;
        CF_TRY(mark_wakeable(search, count));
    }
    CF_EACH (group, &goc_all_goroutines(rt, NULL)->groups)
        CF_TRY(add_group(search, *group, leaks));
    CF_SORT(&leaks->all, compare_leaks);
    return CF_OK;
}

static enum cf_status compile(struct search *search, const char *const *ignore, size_t count, struct cf_error *error)
{
    search->patterns = CF_NEW(&search->arena, struct cf_pattern *, count + 1);
    if (search->patterns == NULL)
        return CF_NO_MEMORY;
    for (size_t i = 0; i < count; i++)
        CF_TRY(cf_pattern_compile(&search->arena, "--ignore", ignore[i], error, &search->patterns[i]));
    search->pattern_count = count;
    return CF_OK;
}

enum cf_status goc_find_leaks(struct goc_target *target, const struct goc_waits *waits,
                              const struct goc_resource_details *details, const char *const *ignore,
                              size_t ignore_count, struct cf_error *error, struct goc_leaks *out)
{
    struct search search = { target, waits, details };
    struct goc_leaks leaks = { 0 };
    enum cf_status status = compile(&search, ignore, ignore_count, error);
    if (status == CF_OK)
        status = find(&search, &leaks);
    if (status == CF_OK)
        *out = leaks;
    else if (status != CF_USAGE)
        cf_fail(error, status, "cannot look for leaks: %s", cf_status_text(status));
    goc_reach_close(search.reach);
    cf_arena_fini(&search.arena);
    return status;
}
