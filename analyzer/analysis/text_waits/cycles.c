#include "analyzer/analysis/text_waits/cycles.h"

struct search {
    const struct goc_goroutine_list *list;
    struct goc_text_waits *waits;
    size_t *walk_of;     /* by goroutine: 1 more than the start of the walk that reached it */
    size_t *deadlock_of; /* 1 more than the index of the deadlock that it is in or behind */
};

/* The first holder that waits for a lock itself; NULL if there is none. */
static const struct goc_text_holder *next_holder(const struct search *search, size_t index)
{
    const struct goc_text_resource *resource = search->waits->resource_of[index];
    for (size_t i = 0; resource != NULL && i < resource->holders.len; i++) {
        const struct goc_text_holder *holder = &resource->holders.items[i];
        const struct goc_text_resource *next = search->waits->resource_of[holder->goroutine - search->list->items];
        if (next != NULL && next->holders.len > 0)
            return holder;
    }
    return NULL;
}

/* SIZE_MAX at the end. */
static size_t next_index(const struct search *search, size_t index)
{
    const struct goc_text_holder *holder = next_holder(search, index);
    return holder != NULL ? (size_t)(holder->goroutine - search->list->items) : SIZE_MAX;
}

static int compare_members(const void *a, const void *b)
{
    return CF_ORDER(*(const struct goc_goroutine *const *)a, *(const struct goc_goroutine *const *)b);
}

static enum cf_status add_cycle(struct cf_arena *arena, struct search *search, size_t start)
{
    struct goc_text_deadlock deadlock = { 0 };
    for (size_t at = start; search->deadlock_of[at] == 0; at = next_index(search, at)) {
        struct goc_text_step step = { &search->list->items[at], search->waits->resource_of[at],
                                      next_holder(search, at) };
        search->deadlock_of[at] = search->waits->deadlocks.len + 1;
        deadlock.guessed |= step.holder->guessed;
        CF_TRY(CF_PUSH(arena, &deadlock.steps, step));
        CF_TRY(CF_PUSH(arena, &deadlock.members.members, step.goroutine));
    }
    CF_SORT(&deadlock.members.members, compare_members);
    return CF_PUSH(arena, &search->waits->deadlocks, deadlock);
}

static enum cf_status walk_from(struct cf_arena *arena, struct search *search, size_t start)
{
    size_t end = start;
    for (; end != SIZE_MAX && search->walk_of[end] == 0; end = next_index(search, end))
        search->walk_of[end] = start + 1;
    if (end != SIZE_MAX && search->walk_of[end] == start + 1)
        CF_TRY(add_cycle(arena, search, end));
    size_t number = end != SIZE_MAX ? search->deadlock_of[end] : 0;
    for (size_t at = start; number != 0 && search->deadlock_of[at] == 0; at = next_index(search, at)) {
        search->deadlock_of[at] = number;
        CF_TRY(CF_PUSH(arena, &search->waits->deadlocks.items[number - 1].victims.members, &search->list->items[at]));
    }
    return CF_OK;
}

enum cf_status goc_find_text_cycles(struct goc_query *query, const struct goc_goroutine_list *list,
                                    struct goc_text_waits *waits)
{
    if (!waits->has_evidence)
        return CF_OK;
    struct search search = { list, waits, CF_NEW(query->arena, size_t, list->len),
                             CF_NEW(query->arena, size_t, list->len) };
    if (search.walk_of == NULL || search.deadlock_of == NULL)
        return CF_NO_MEMORY;
    for (size_t i = 0; i < list->len; i++)
        CF_TRY(walk_from(query->arena, &search, i));
    return CF_OK;
}
