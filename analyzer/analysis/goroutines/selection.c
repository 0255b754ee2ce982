#include "analyzer/analysis/goroutines/selection.h"

#include <inttypes.h>
#include <regex.h>
#include <strings.h>

static bool call_matches(const struct goc_call *call, const regex_t *pattern)
{
    const struct goc_location *location = call->location;
    return location != NULL && ((location->function != NULL && regexec(pattern, location->function, 0, NULL, 0) == 0) ||
                                (location->file != NULL && regexec(pattern, location->file, 0, NULL, 0) == 0));
}

static bool is_selected(struct goc_runtime *rt, const struct goc_group *group, const char *status,
                        const regex_t *pattern)
{
    const struct goc_g *g = group->members.items[0];
    if (status != NULL && strcasecmp(status, goc_status_name(g->status)) != 0 &&
        (g->wait_reason == NULL || strcasecmp(status, g->wait_reason) != 0))
        return false;
    if (pattern == NULL)
        return true;
    for (size_t i = 0; i < group->stack->len; i++)
        if (call_matches(&group->stack->calls[i], pattern))
            return true;
    struct goc_call creator = goc_created_by(rt, g);
    return call_matches(&creator, pattern);
}

static enum cf_status select_one(struct goc_runtime *rt, const struct goc_g *g, const char *status,
                                 const regex_t *pattern, struct goc_selection *out)
{
    struct goc_group *group = CF_NEW(rt->query->arena, struct goc_group, 1);
    if (group == NULL)
        return CF_NO_MEMORY;
    group->stack = goc_stack_of(rt, g);
    CF_TRY(CF_PUSH(rt->query->arena, &group->members, g));
    if (!is_selected(rt, group, status, pattern))
        return CF_OK;
    CF_TRY(CF_PUSH(rt->query->arena, &out->groups, group));
    return CF_PUSH(rt->query->arena, &out->gs, g);
}

static enum cf_status select_groups(struct goc_runtime *rt, const char *status, const regex_t *pattern,
                                    struct goc_selection *out)
{
    const struct goc_stacks *stacks = goc_stacks(rt);
    const struct goc_goroutines *all = goc_goroutines(rt);
    struct cf_map selected = { 0 };
    if (stacks == NULL)
        return CF_NO_MEMORY;
    CF_EACH (group, &stacks->groups) {
        if (!is_selected(rt, *group, status, pattern))
            continue;
        CF_TRY(CF_PUSH(rt->query->arena, &out->groups, *group));
        CF_TRY(cf_map_put(rt->query->arena, &selected, (uintptr_t)*group, *group));
    }
    for (size_t i = 0; i < all->gs.len; i++)
        if (cf_map_get(&selected, (uintptr_t)stacks->group_of[i]) != NULL)
            CF_TRY(CF_PUSH(rt->query->arena, &out->gs, &all->gs.items[i]));
    return CF_OK;
}

enum cf_status goc_select_goroutines(struct goc_runtime *rt, struct goc_goroutine_filter filter, struct cf_error *error,
                                     struct goc_selection *out)
{
    const struct goc_g *only = filter.id >= 0 ? goc_g_by_id(rt, (uint64_t)filter.id) : NULL;
    if (filter.id >= 0 && only == NULL)
        return cf_fail(error, CF_NOT_FOUND,
                       "there is no goroutine %" PRId64 "; `gocore goroutines` lists those there are", filter.id);
    regex_t compiled;
    const regex_t *pattern = filter.match != NULL ? &compiled : NULL;
    int problem = pattern != NULL ? regcomp(&compiled, filter.match, REG_EXTENDED | REG_NOSUB) : 0;
    if (problem != 0) {
        char reason[100];
        regerror(problem, &compiled, reason, sizeof reason);
        return cf_fail(error, CF_USAGE, "--match %s is not a regular expression: %s", filter.match, reason);
    }
    *out = (struct goc_selection){ 0 };
    enum cf_status status = only != NULL ? select_one(rt, only, filter.status, pattern, out)
                                         : select_groups(rt, filter.status, pattern, out);
    if (pattern != NULL)
        regfree(&compiled);
    return status == CF_OK ? CF_OK : cf_fail(error, status, "cannot list the goroutines: %s", cf_status_text(status));
}
