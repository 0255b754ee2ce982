#include "analyzer/analysis/goroutines/selection.h"

#include "analyzer/analysis/goroutines/states.h"
#include "corefile/base/pattern.h"

#include <inttypes.h>
#include <strings.h>

static bool call_matches(const struct goc_call *call, struct cf_pattern *pattern)
{
    const struct goc_location *location = call->location;
    return location != NULL &&
           (cf_pattern_matches(pattern, location->function) || cf_pattern_matches(pattern, location->file));
}

static bool is_selected(const struct goc_goroutine *goroutine, const char *status, struct cf_pattern *pattern)
{
    if (status != NULL && strcasecmp(status, goc_status_name(goroutine->status)) != 0 &&
        strcasecmp(status, goc_state_name(goroutine)) != 0)
        return false;
    if (pattern == NULL)
        return true;
    for (size_t i = 0; i < goroutine->stack->len; i++)
        if (call_matches(&goroutine->stack->calls[i], pattern))
            return true;
    return call_matches(goroutine->creator, pattern);
}

static enum cf_status select_one(struct cf_arena *arena, const struct goc_goroutine *goroutine, const char *status,
                                 struct cf_pattern *pattern, struct goc_selection *out)
{
    if (!is_selected(goroutine, status, pattern))
        return CF_OK;
    const struct goc_goroutine **member = cf_arena_copy(arena, &goroutine, sizeof(const struct goc_goroutine *));
    struct goc_stack_group *group = CF_NEW(arena, struct goc_stack_group, 1);
    if (member == NULL || group == NULL)
        return CF_NO_MEMORY;
    *group = goc_group_of_one(member);
    out->count++;
    CF_TRY(CF_PUSH(arena, &out->groups, group));
    return CF_PUSH(arena, &out->goroutines, goroutine);
}

static enum cf_status select_groups(struct cf_arena *arena, const struct goc_goroutine_list *list,
                                    struct goc_goroutine_filter filter, struct cf_pattern *pattern,
                                    struct goc_selection *out)
{
    struct cf_map selected = { 0 };
    CF_EACH (group, &list->groups) {
        if (!is_selected((*group)->members.items[0], filter.status, pattern))
            continue;
        out->count += (*group)->members.len;
        CF_TRY(CF_PUSH(arena, &out->groups, *group));
        CF_TRY(filter.only_groups ? CF_OK : cf_map_put(arena, &selected, (uintptr_t)*group, *group));
    }
    for (size_t i = 0; selected.len > 0 && i < list->len; i++)
        if (cf_map_get(&selected, (uintptr_t)list->group_of[i]) != NULL)
            CF_TRY(CF_PUSH(arena, &out->goroutines, &list->items[i]));
    return CF_OK;
}

static int compare_ids(const void *a, const void *b)
{
    return CF_ORDER(*(const int64_t *)a, *(const int64_t *)b);
}

/* Each is a group of its own, so that all of them are shown. */
static enum cf_status select_ids(struct cf_arena *arena, const struct goc_goroutine_list *list,
                                 struct goc_goroutine_filter filter, struct cf_pattern *pattern,
                                 struct goc_selection *out)
{
    int64_t *ids = CF_NEW(arena, int64_t, filter.id_count);
    if (ids == NULL)
        return CF_NO_MEMORY;
    memcpy(ids, filter.ids, filter.id_count * sizeof *ids);
    qsort(ids, filter.id_count, sizeof *ids, compare_ids);
    for (size_t i = 0; i < filter.id_count; i++)
        if (i == 0 || ids[i] != ids[i - 1])
            CF_TRY(select_one(arena, goc_goroutine_by_id(list, (uint64_t)ids[i]), filter.status, pattern, out));
    return CF_OK;
}

enum cf_status goc_select_goroutines(struct cf_arena *arena, const struct goc_goroutine_list *list,
                                     struct goc_goroutine_filter filter, struct cf_error *error,
                                     struct goc_selection *out)
{
    for (size_t i = 0; i < filter.id_count; i++)
        if (goc_goroutine_by_id(list, (uint64_t)filter.ids[i]) == NULL)
            return cf_fail(error, CF_NOT_FOUND,
                           "there is no goroutine %" PRId64 "; `gocore goroutines` lists those there are",
                           filter.ids[i]);
    CF_TRY(filter.status != NULL ? goc_check_state(arena, list, filter.status, error) : CF_OK);
    struct cf_pattern *pattern = NULL;
    CF_TRY(filter.match != NULL ? cf_pattern_compile(arena, "--match", filter.match, error, &pattern) : CF_OK);
    *out = (struct goc_selection){ 0 };
    enum cf_status status = filter.id_count > 0 ? select_ids(arena, list, filter, pattern, out)
                                                : select_groups(arena, list, filter, pattern, out);
    return status == CF_OK ? CF_OK : cf_fail(error, status, "cannot list the goroutines: %s", cf_status_text(status));
}
