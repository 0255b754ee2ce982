#include "analyzer/analysis/goroutines/counts.h"

static struct goc_call call_of(struct goc_runtime *rt, const struct goc_group *group, enum goc_grouping grouping)
{
    if (grouping == GOC_BY_START)
        return goc_started_in(rt, group->members.items[0]);
    if (grouping == GOC_BY_GO)
        return goc_created_by(rt, group->members.items[0]);
    const struct goc_call *user = grouping == GOC_BY_USER ? goc_waiting_call(group->stack) : NULL;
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
    const struct goc_census_row *left = a;
    const struct goc_census_row *right = b;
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
    const struct goc_census_row *left = a;
    const struct goc_census_row *right = b;
    if (left->system != right->system)
        return CF_ORDER(left->system, right->system);
    return left->count != right->count ? CF_ORDER(right->count, left->count)
                                       : CF_ORDER(left->first_id, right->first_id);
}

enum cf_status goc_take_census(struct goc_runtime *rt, enum goc_grouping grouping, struct goc_census *out)
{
    const struct goc_stacks *stacks = goc_stacks(rt);
    if (stacks == NULL)
        return CF_NO_MEMORY;
    struct goc_census census = { 0 };
    CF_EACH (group, &stacks->groups) {
        const struct goc_g *g = (*group)->members.items[0];
        struct goc_census_row row = { call_of(rt, *group, grouping),
                                      g->wait_reason != NULL ? g->wait_reason : goc_status_name(g->status),
                                      (*group)->members.len, g->id, g->system };
        CF_TRY(CF_PUSH(rt->query->arena, &census.rows, row));
    }
    CF_SORT(&census.rows, compare_places);
    size_t count = 0;
    CF_EACH (row, &census.rows) {
        struct goc_census_row *last = count > 0 ? &census.rows.items[count - 1] : NULL;
        if (last == NULL || compare_places(last, row) != 0) {
            census.rows.items[count++] = *row;
            continue;
        }
        last->count += row->count;
        last->first_id = CF_MIN(last->first_id, row->first_id);
    }
    census.rows.len = count;
    CF_SORT(&census.rows, compare_weights);
    *out = census;
    return CF_OK;
}
