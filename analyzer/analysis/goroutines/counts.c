#include "analyzer/analysis/goroutines/counts.h"

static struct goc_call call_of(const struct goc_stack_group *group, enum goc_grouping grouping)
{
    if (grouping == GOC_BY_START)
        return *group->members.items[0]->start;
    if (grouping == GOC_BY_GO)
        return *group->members.items[0]->creator;
    const struct goc_call *user = grouping == GOC_BY_USER ? group->waiting_call : NULL;
    if (user != NULL)
        return *user;
    return group->stack->len > 0 ? group->stack->calls[0] : (struct goc_call){ 0 };
}

static int compare_texts(const char *a, const char *b)
{
    return strcmp(a != NULL ? a : "", b != NULL ? b : "");
}

static int compare_places(const void *a, const void *b)
{
    static const struct goc_location nowhere;
    const struct goc_count_row *left = a;
    const struct goc_count_row *right = b;
    const struct goc_location *here = left->call.location != NULL ? left->call.location : &nowhere;
    const struct goc_location *there = right->call.location != NULL ? right->call.location : &nowhere;
    int order = CF_ORDER(here->line, there->line);
    if (order == 0)
        order = compare_texts(here->function, there->function);
    if (order == 0)
        order = compare_texts(left->state, right->state);
    return order != 0 ? order : CF_ORDER(left->system, right->system);
}

static int compare_weights(const void *a, const void *b)
{
    const struct goc_count_row *left = a;
    const struct goc_count_row *right = b;
    if (left->system != right->system)
        return CF_ORDER(left->system, right->system);
    return left->count != right->count ? CF_ORDER(right->count, left->count)
                                       : CF_ORDER(left->first_id, right->first_id);
}

enum cf_status goc_count_goroutines(struct cf_arena *arena, const struct goc_goroutine_list *list,
                                    enum goc_grouping grouping, struct goc_counts *out)
{
    struct goc_counts counts = { 0 };
    CF_EACH (group, &list->groups) {
        const struct goc_goroutine *g = (*group)->members.items[0];
        struct goc_count_row row = { call_of(*group, grouping), goc_state_name(g), (*group)->members.len, g->id,
                                     g->system };
        CF_TRY(CF_PUSH(arena, &counts.rows, row));
    }
    CF_SORT(&counts.rows, compare_places);
    size_t count = 0;
    CF_EACH (row, &counts.rows) {
        struct goc_count_row *last = count > 0 ? &counts.rows.items[count - 1] : NULL;
        if (last == NULL || compare_places(last, row) != 0) {
            counts.rows.items[count++] = *row;
            continue;
        }
        last->count += row->count;
        last->first_id = CF_MIN(last->first_id, row->first_id);
    }
    counts.rows.len = count;
    CF_SORT(&counts.rows, compare_weights);
    *out = counts;
    return CF_OK;
}
