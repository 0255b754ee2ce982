#include "analyzer/snapshot/goroutine.h"

#include "corefile/base/packed.h"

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

struct goc_stack_group goc_group_of_one(const struct goc_goroutine **member)
{
    const struct goc_goroutine *g = *member;
    return (struct goc_stack_group){
        .stack = g->stack,
        .waiting_call = goc_waiting_call(g->stack),
        .members = { member, 1, 1 },
        .longest_wait = CF_MAX(g->waited, 0),
        .parent_id = g->parent_id,
        .has_labels = g->labels->all.len > 0,
    };
}

/* Until its members are listed, a group only counts them, and knows the first. */
struct new_group {
    struct goc_stack_group group;
    const struct goc_goroutine *first;
};

static enum cf_status count_member(struct cf_arena *arena, struct cf_arena *scratch, struct cf_map *by_hash,
                                   struct goc_goroutine_list *list, size_t index)
{
    const struct goc_goroutine *g = &list->items[index];
    uint64_t key = cf_hash_mix(cf_hash_mix(0, (uintptr_t)g->stack), (uintptr_t)g->wait_reason);
    key = cf_hash_mix(cf_hash_mix(key, (uintptr_t)g->creator), g->status * 2 + g->system);
    struct new_group *found;
    while ((found = cf_map_get(by_hash, key)) != NULL && !belong_together(found->first, g))
        key++;
    if (found != NULL) {
        struct goc_stack_group *group = &found->group;
        group->members.cap++;
        group->longest_wait = CF_MAX(group->longest_wait, g->waited);
        group->parent_id = group->parent_id == g->parent_id ? g->parent_id : 0;
        group->has_labels |= g->labels->all.len > 0;
    } else {
        if ((found = CF_NEW(arena, struct new_group, 1)) == NULL)
            return CF_NO_MEMORY;
        found->first = g;
        found->group = goc_group_of_one(&found->first);
        CF_TRY(cf_map_put(scratch, by_hash, key, found));
        CF_TRY(CF_PUSH(arena, &list->groups, &found->group));
    }
    list->group_of[index] = &found->group;
    return CF_OK;
}

static enum cf_status list_members(struct cf_arena *arena, struct goc_goroutine_list *list)
{
    const struct goc_goroutine **room = CF_NEW_PACKED(arena, const struct goc_goroutine *, list->len);
    if (room == NULL)
        return CF_NO_MEMORY;
    CF_EACH (group, &list->groups) {
        (*group)->members.items = room;
        (*group)->members.len = 0;
        room += (*group)->members.cap;
    }
    for (size_t i = 0; i < list->len; i++) {
        struct goc_stack_group *group = (struct goc_stack_group *)list->group_of[i];
        group->members.items[group->members.len++] = &list->items[i];
    }
    return CF_OK;
}

enum cf_status goc_group_goroutines(struct goc_query *query, struct goc_goroutine_list *list)
{
    struct cf_arena scratch = { 0 };
    struct cf_map by_hash = { 0 };
    CF_TRY(goc_spend(query, list->len));
    list->group_of = CF_NEW_PACKED(query->arena, const struct goc_stack_group *, list->len);
    enum cf_status status = list->group_of != NULL ? CF_OK : CF_NO_MEMORY;
    for (size_t i = 0; status == CF_OK && i < list->len; i++)
        status = count_member(query->arena, &scratch, &by_hash, list, i);
    cf_arena_fini(&scratch);
    CF_TRY(status);
    CF_TRY(list_members(query->arena, list));
    CF_SORT(&list->groups, compare_groups);
    return CF_OK;
}
