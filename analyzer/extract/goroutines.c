#include "analyzer/extract/goroutines.h"

#include "analyzer/runtime/sched/labels.h"
#include "analyzer/runtime/sched/timers.h"
#include "corefile/base/packed.h"

/* Stacks are recognised in rounds, each with what was learnt in those before. */
enum {
    FIRST_ROUND = 64,
    LARGEST_ROUND = 1 << 15
};

/* Only a collection notes that a goroutine waits, so this is a lower bound. */
static int64_t time_waited(struct goc_runtime *rt, const struct goc_g *g)
{
    int64_t now;
    return g->wait_since > 0 && goc_latest_time(rt, &now) == CF_OK ? now - g->wait_since : 0;
}

/* `previous` may be NULL. Neighbours are mostly alike, and copying from it saves look-ups. */
static enum cf_status extract(struct goc_runtime *rt, const struct goc_g *g, const struct goc_stack *stack,
                              const struct goc_goroutine *previous, struct goc_goroutine *out)
{
    bool is_sibling =
        previous != NULL && previous->id > 1 && previous->g->go_pc == g->go_pc && previous->g->start_pc == g->start_pc;
    bool has_thread = g->m != NULL && g->m->thread != NULL;
    const struct goc_labels *labels =
        previous != NULL && previous->g->labels == g->labels ? previous->labels : goc_labels_of(rt, g);
    int64_t waited =
        previous != NULL && previous->g->wait_since == g->wait_since ? previous->waited : time_waited(rt, g);
    const struct goc_call *creator = is_sibling ? previous->creator : goc_creator_of(rt, g);
    const struct goc_call *start = is_sibling ? previous->start : goc_start_of(rt, g);
    /* Parts of a question that was stopped must not replace those that an earlier one found. */
    CF_TRY(goc_query_status(rt->query));
    *out = (struct goc_goroutine){
        .id = g->id,
        .parent_id = g->parent_id,
        .wait_reason = g->wait_reason,
        .waited = waited,
        .thread_id = has_thread ? g->m->thread->id : 0,
        .stack = stack,
        .creator = creator,
        .start = start,
        .labels = labels,
        .g = g,
        .status = g->status,
        .system = g->system,
        .locked_to_thread = g->locked_to_thread,
        .has_thread = has_thread,
    };
    return CF_OK;
}

static enum cf_status new_table(void *input, void *result)
{
    struct goc_runtime *rt = input;
    struct goc_goroutine **table = result;
    *table = CF_NEW_PACKED(rt->query->arena, struct goc_goroutine, goc_goroutines(rt)->gs.len);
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
    struct goc_goroutine *slot = &table[g - goc_goroutines(rt)->gs.items];
    return extract(rt, g, goc_stack_of(rt, g), NULL, slot) == CF_OK ? slot : NULL;
}

static enum cf_status extract_round(struct goc_runtime *rt, struct goc_goroutine *table, size_t first, size_t end)
{
    const struct goc_g *gs = goc_goroutines(rt)->gs.items;
    const struct goc_stack *const *stacks = goc_recognise_stacks(rt, first, end);
    if (stacks == NULL)
        return CF_NO_MEMORY;
    for (size_t i = first; i < end; i++) {
        const struct goc_stack *stack = stacks[i] != NULL ? stacks[i] : goc_stack_of(rt, &gs[i]);
        CF_TRY(extract(rt, &gs[i], stack, i > 0 ? &table[i - 1] : NULL, &table[i]));
    }
    return goc_spend(rt->query, end - first);
}

static enum cf_status extract_all(void *input, void *result)
{
    struct goc_runtime *rt = input;
    struct goc_goroutine_list *list = result;
    const struct goc_goroutines *all = goc_goroutines(rt);
    struct goc_goroutine *table = table_of(rt);
    if (table == NULL)
        return CF_NO_MEMORY;
    for (size_t first = 0, end; first < all->gs.len; first = end) {
        end = CF_MIN(first + CF_MIN(first + FIRST_ROUND, (size_t)LARGEST_ROUND), all->gs.len);
        CF_TRY(extract_round(rt, table, first, end));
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
