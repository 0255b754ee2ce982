#include "analyzer/analysis/goroutines/comparison.h"

enum {
    COMPARED_CALLS = 16 /* the innermost; sources cut deep stacks in different places */
};

/* Profiles spell out type arguments. */
static uint64_t place_of(const struct goc_stack *stack)
{
    uint64_t hash = 0;
    for (size_t i = 0, count = 0; i < stack->len && count < COMPARED_CALLS; i++) {
        const struct goc_location *location = stack->calls[i].location;
        if (stack->calls[i].system || location->native || location->function == NULL)
            continue;
        count++;
        for (const char *c = location->function; *c != '\0' && *c != '['; c++)
            hash = cf_hash_mix(hash, (uint8_t)*c);
        hash = cf_hash_mix(hash, (uint64_t)location->line);
    }
    return hash;
}

/* `changes` maps places, and `by_group` the groups of both lists, to their change. */
static enum cf_status count(struct cf_arena *arena, const struct goc_goroutine_list *list, bool is_newer,
                            struct cf_map *changes, struct cf_map *by_group, struct goc_comparison *out)
{
    CF_EACH (group, &list->groups) {
        if ((*group)->members.items[0]->system)
            continue;
        uint64_t place = place_of((*group)->stack);
        struct goc_change *change = cf_map_get(changes, place);
        if (change == NULL) {
            change = CF_NEW(arena, struct goc_change, 1);
            CF_TRY(change != NULL ? cf_map_put(arena, changes, place, change) : CF_NO_MEMORY);
            CF_TRY(CF_PUSH(arena, &out->changes, change));
            change->example = (*group)->members.items[0];
        }
        CF_TRY(cf_map_put(arena, by_group, (uintptr_t)*group, change));
        *(is_newer ? &change->after : &change->before) += (*group)->members.len;
        *(is_newer ? &out->after : &out->before) += (*group)->members.len;
    }
    return CF_OK;
}

static int compare_growth(const void *a, const void *b)
{
    const struct goc_change *left = *(struct goc_change *const *)a;
    const struct goc_change *right = *(struct goc_change *const *)b;
    int order = CF_ORDER(right->after + left->before, left->after + right->before);
    order = order != 0 ? order : CF_ORDER(right->after, left->after);
    return order != 0 ? order : CF_ORDER(left->example->id, right->example->id);
}

static bool has_ids(const struct goc_goroutine_list *list)
{
    return list->len > 0 && list->items[0].id != 0;
}

/* A wait that is shorter than it was is another wait. A text gives whole minutes. */
static bool may_be_same_wait(const struct goc_goroutine *before, const struct goc_goroutine *after)
{
    const int64_t minute = 60 * (int64_t)1000000000;
    return after->status != GOC_STATUS_RUNNING && after->status != GOC_STATUS_RUNNABLE &&
           after->waited / minute >= before->waited / minute;
}

enum cf_status goc_compare_goroutines(struct cf_arena *arena, const struct goc_goroutine_list *older,
                                      const struct goc_goroutine_list *newer, bool same_process,
                                      struct goc_comparison *out)
{
    struct cf_map changes = { 0 };
    struct cf_map by_group = { 0 };
    *out = (struct goc_comparison){ .has_ids = same_process && has_ids(older) && has_ids(newer) };
    CF_TRY(count(arena, newer, true, &changes, &by_group, out));
    CF_TRY(count(arena, older, false, &changes, &by_group, out));
    for (size_t i = 0; out->has_ids && i < newer->len; i++) {
        const struct goc_goroutine *before = goc_goroutine_by_id(older, newer->items[i].id);
        struct goc_change *change = cf_map_get(&by_group, (uintptr_t)newer->group_of[i]);
        if (before != NULL && change != NULL && may_be_same_wait(before, &newer->items[i]) &&
            change == cf_map_get(&by_group, (uintptr_t)older->group_of[before - older->items]))
            CF_TRY(CF_PUSH(arena, &change->unmoved, &newer->items[i]));
    }
    CF_SORT(&out->changes, compare_growth);
    return CF_OK;
}
