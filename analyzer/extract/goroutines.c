#include "analyzer/extract/goroutines.h"

#include "analyzer/runtime/sched/labels.h"
#include "analyzer/runtime/sched/timers.h"

enum {
    PREFETCH_AHEAD = 4,
    PREFETCH_BYTES = 768
};

/* Only a collection notes that a goroutine waits, so this is a lower bound. */
static int64_t time_waited(struct goc_runtime *rt, const struct goc_g *g)
{
    int64_t now;
    return g->wait_since > 0 && goc_latest_time(rt, &now) == CF_OK ? now - g->wait_since : 0;
}

/* `previous` may be NULL. Neighbours are mostly alike, and copying from it saves look-ups. */
static struct goc_goroutine extract(struct goc_runtime *rt, const struct goc_g *g, const struct goc_goroutine *previous)
{
    bool is_sibling =
        previous != NULL && previous->id > 1 && previous->g->go_pc == g->go_pc && previous->g->start_pc == g->start_pc;
    bool has_thread = g->m != NULL && g->m->thread != NULL;
    const struct goc_stack *stack = goc_stack_of(rt, g); /* first, to fix the order of warnings */
    const struct goc_labels *labels = goc_labels_of(rt, g);
    return (struct goc_goroutine){
        .id = g->id,
        .parent_id = g->parent_id,
        .wait_reason = g->wait_reason,
        .waited = previous != NULL && previous->g->wait_since == g->wait_since ? previous->waited : time_waited(rt, g),
        .thread_id = has_thread ? g->m->thread->id : 0,
        .stack = stack,
        .creator = is_sibling ? previous->creator : goc_creator_of(rt, g),
        .start = is_sibling ? previous->start : goc_start_of(rt, g),
        .labels = labels,
        .g = g,
        .status = g->status,
        .system = g->system,
        .locked_to_thread = g->locked_to_thread,
        .has_thread = has_thread,
    };
}

static enum cf_status new_table(void *input, void *result)
{
    struct goc_runtime *rt = input;
    struct goc_goroutine **table = result;
    *table = cf_arena_table(rt->query->arena, goc_goroutines(rt)->gs.len, sizeof **table);
    return *table != NULL ? CF_OK : CF_NO_MEMORY;
}

/* One place for each goroutine, filled when it is asked for: a verdict alone should not unwind a million. */
static struct goc_goroutine *table_of(struct goc_runtime *rt)
{
    static const struct goc_memo memo = { sizeof(struct goc_goroutine *), new_table };
    struct goc_goroutine **table = goc_memo_get(rt->query, &memo, rt, NULL);
    return table != NULL ? *table : NULL;
}

const struct goc_goroutine *goc_goroutine_of(struct goc_runtime *rt, const struct goc_g *g)
{
    struct goc_goroutine *table = g != NULL ? table_of(rt) : NULL;
    if (table == NULL)
        return NULL;
    /* Each question extracts it anew, to hear the warnings of the memos that it is made from. */
    struct goc_goroutine goroutine = extract(rt, g, NULL);
    if (goc_query_status(rt->query) != CF_OK)
        return NULL;
    struct goc_goroutine *slot = &table[g - goc_goroutines(rt)->gs.items];
    *slot = goroutine;
    return slot;
}

static void prefetch_stack(const struct goc_runtime *rt, const struct goc_g *g)
{
    if (goc_range_has(g->stack, g->sp))
        cf_mem_prefetch(rt->mem, g->sp, CF_MIN(g->stack.end - g->sp, (uint64_t)PREFETCH_BYTES));
}

static enum cf_status extract_all(void *input, void *result)
{
    struct goc_runtime *rt = input;
    struct goc_goroutine_list *list = result;
    const struct goc_goroutines *all = goc_goroutines(rt);
    struct goc_goroutine *table = table_of(rt);
    if (table == NULL)
        return CF_NO_MEMORY;
    for (size_t i = 0; i < all->gs.len; i++) {
        if (i + PREFETCH_AHEAD < all->gs.len)
            prefetch_stack(rt, &all->gs.items[i + PREFETCH_AHEAD]);
        struct goc_goroutine goroutine = extract(rt, &all->gs.items[i], i > 0 ? &table[i - 1] : NULL);
        CF_TRY(goc_spend(rt->query, 1));
        table[i] = goroutine;
    }
    *list = (struct goc_goroutine_list){ table, all->gs.len, all->gs.len, all->incomplete };
    return goc_group_goroutines(rt->query, list);
}

const struct goc_goroutine_list *goc_all_goroutines(struct goc_runtime *rt, enum cf_status *status)
{
    static const struct goc_memo memo = { sizeof(struct goc_goroutine_list), extract_all };
    return goc_memo_get(rt->query, &memo, rt, status);
}

enum cf_status goc_one_goroutine(struct goc_runtime *rt, uint64_t id, const struct goc_goroutine_list **out)
{
    const struct goc_goroutines *all = goc_goroutines(rt);
    const struct goc_g *g = goc_g_by_id(rt, id);
    const struct goc_goroutine *goroutine = goc_goroutine_of(rt, g);
    struct goc_goroutine_list *list = CF_NEW(rt->query->arena, struct goc_goroutine_list, 1);
    CF_TRY(goc_query_status(rt->query));
    if (list == NULL || (g != NULL && goroutine == NULL))
        return CF_NO_MEMORY;
    *list = (struct goc_goroutine_list){ goroutine, g != NULL, all->gs.len, all->incomplete };
    *out = list;
    return goc_group_goroutines(rt->query, list);
}
