#include "analyzer/analysis/waits/leaks/leaks.h"

#include "analyzer/extract/goroutines.h"
#include "corefile/base/pattern.h"

/* Goroutines in these packages wait for ever by design, or only because a leaked test does. */
static const char *const background_packages[] = { "testing.", "testing/", "os/signal." };

struct search {
    struct goc_marking marking;
    struct cf_pattern **patterns;
    size_t pattern_count;
    struct cf_arena arena;
};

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

static bool is_background(const struct goc_stack_group *group)
{
    const struct goc_call *call = goc_user_call(group->stack);
    return call != NULL && call->location->function != NULL &&
           cf_has_any_prefix(call->location->function, background_packages, CF_COUNT(background_packages));
}

/* Main in `select {}` leaves the work to other goroutines. */
static bool is_listed(const struct goc_waits *waits, const struct goc_stack_group *group)
{
    const struct goc_g *first = group->members.items[0]->g;
    const struct goc_waiter *waiter = goc_blocked_of(waits, first)->cases;
    return goc_user_call(group->stack) != NULL && !is_background(group) &&
           !(first->id == 1 && waiter != NULL && waiter->resource->kind == GOC_WAIT_EMPTY_SELECT);
}

static enum cf_status add_group(struct search *search, const struct goc_stack_group *group, struct goc_leaks *leaks)
{
    const struct goc_marking *marking = &search->marking;
    struct cf_arena *arena = marking->target->query->arena;
    struct goc_leak leak = { group->stack };
    bool ignored = is_ignored(search, group);
    bool excused = ignored || is_background(group);
    CF_EACH (member, &group->members) {
        const struct goc_g *g = (*member)->g;
        leaks->excused[goc_g_index(marking->waits, g)] = excused;
        if (marking->only_if_cheap || !leaks->wakeable.leaked[goc_g_index(marking->waits, g)])
            continue;
        CF_TRY(CF_PUSH(arena, &leak.members, g));
        leak.stack_bytes += g->stack.end - g->stack.start;
    }
    if (leak.members.len == 0 || !is_listed(marking->waits, group))
        return CF_OK;
    if (ignored) {
        leaks->ignored += leak.members.len;
        return CF_OK;
    }
    for (size_t i = 0; marking->reach != NULL && i < leak.members.len; i++)
        CF_TRY(goc_reach_add(marking->reach, leak.members.items[i], &leak.heap_bytes));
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

static enum cf_status find(struct search *search, struct goc_leaks *leaks)
{
    struct goc_target *target = search->marking.target;
    leaks->excused = CF_NEW(target->query->arena, bool, search->marking.waits->g_count + 1);
    CF_TRY(leaks->excused != NULL ? goc_find_wakeable(&search->marking, &leaks->wakeable) : CF_NO_MEMORY);
    leaks->proven = leaks->wakeable.proof == GOC_PROOF_DONE;
    if (!leaks->proven && !search->marking.only_if_cheap)
        cf_damage_missing(target->query->damage,
                          "%s, so only goroutines on nil channels and empty selects are listed as leaks",
                          target->process->shrunk ? "the heap was left out when this core was shrunk"
                          : leaks->wakeable.proof == GOC_PROOF_TOO_LONG ? "a chain of goroutines was too long to follow"
                                                                        : "not all pointers could be followed");
    CF_EACH (group, &goc_all_goroutines(target->rt, NULL)->groups)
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
                              const struct goc_resource_details *details, struct goc_leak_options options,
                              struct cf_error *error, struct goc_leaks *out)
{
    struct search search = { { target, waits, details, options.only_if_cheap } };
    struct goc_leaks leaks = { 0 };
    enum cf_status status = compile(&search, options.ignore, options.ignore_count, error);
    if (status == CF_OK)
        status = find(&search, &leaks);
    if (status == CF_OK)
        *out = leaks;
    else if (status != CF_USAGE)
        cf_fail(error, status, "cannot look for leaks: %s", cf_status_text(status));
    goc_reach_close(search.marking.reach);
    cf_arena_fini(&search.arena);
    return status;
}
