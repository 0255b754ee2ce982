#include "analyzer/snapshot/goroutine.h"

const char *goc_status_name(enum goc_status status)
{
    static const char *const names[GOC_STATUS_COUNT] = {
        [GOC_STATUS_UNKNOWN] = "unknown", [GOC_STATUS_IDLE] = "idle",           [GOC_STATUS_RUNNABLE] = "runnable",
        [GOC_STATUS_RUNNING] = "running", [GOC_STATUS_SYSCALL] = "syscall",     [GOC_STATUS_WAITING] = "waiting",
        [GOC_STATUS_DEAD] = "dead",       [GOC_STATUS_COPYSTACK] = "copystack", [GOC_STATUS_PREEMPTED] = "preempted",
        [GOC_STATUS_LEAKED] = "leaked",
    };
    return names[status];
}

const char *goc_state_name(const struct goc_goroutine *goroutine)
{
    return goroutine->wait_reason != NULL ? goroutine->wait_reason : goc_status_name(goroutine->status);
}

static int compare_id(const void *id, const void *goroutine)
{
    return CF_ORDER(*(const uint64_t *)id, ((const struct goc_goroutine *)goroutine)->id);
}

const struct goc_goroutine *goc_goroutine_by_id(const struct goc_goroutine_list *list, uint64_t id)
{
    return list->len > 0 ? bsearch(&id, list->items, list->len, sizeof *list->items, compare_id) : NULL;
}

static int compare_groups(const void *a, const void *b)
{
    const struct goc_stack_group *left = *(struct goc_stack_group *const *)a;
    const struct goc_stack_group *right = *(struct goc_stack_group *const *)b;
    if (left->members.items[0]->system != right->members.items[0]->system)
        return left->members.items[0]->system ? 1 : -1;
    if (left->members.len != right->members.len)
        return CF_ORDER(right->members.len, left->members.len);
    return CF_ORDER(left->members.items[0]->id, right->members.items[0]->id);
}

static bool belong_together(const struct goc_goroutine *a, const struct goc_goroutine *b)
{
    return a->stack == b->stack && a->wait_reason == b->wait_reason && a->creator == b->creator &&
           a->status == b->status && a->system == b->system;
}

/* Adds the group if it is new. NULL when out of memory. */
static struct goc_stack_group *find_group(struct cf_arena *arena, struct goc_goroutine_list *list,
                                          struct cf_map *by_hash, const struct goc_goroutine *goroutine)
{
    uint64_t key = cf_hash_mix(cf_hash_mix(0, (uintptr_t)goroutine->stack), (uintptr_t)goroutine->wait_reason);
    key = cf_hash_mix(cf_hash_mix(key, (uintptr_t)goroutine->creator), goroutine->status * 2 + goroutine->system);
    struct goc_stack_group *group;
    for (; (group = cf_map_get(by_hash, key)) != NULL; key++)
        if (belong_together(group->members.items[0], goroutine))
            return group;
    group = CF_NEW(arena, struct goc_stack_group, 1);
    if (group == NULL || cf_map_put(arena, by_hash, key, group) != CF_OK ||
        CF_PUSH(arena, &list->groups, group) != CF_OK)
        return NULL;
    *group = (struct goc_stack_group){ goroutine->stack, goc_waiting_call(goroutine->stack) };
    return group;
}

enum cf_status goc_group_goroutines(struct goc_query *query, struct goc_goroutine_list *list)
{
    struct cf_map by_hash = { 0 };
    CF_TRY(goc_spend(query, list->len));
    list->group_of = CF_NEW(query->arena, const struct goc_stack_group *, list->len);
    if (list->group_of == NULL)
        return CF_NO_MEMORY;
    for (size_t i = 0; i < list->len; i++) {
        struct goc_stack_group *group = find_group(query->arena, list, &by_hash, &list->items[i]);
        CF_TRY(group != NULL ? CF_PUSH(query->arena, &group->members, &list->items[i]) : CF_NO_MEMORY);
        list->group_of[i] = group;
        group->longest_wait = CF_MAX(group->longest_wait, list->items[i].waited);
    }
    CF_SORT(&list->groups, compare_groups);
    return CF_OK;
}
