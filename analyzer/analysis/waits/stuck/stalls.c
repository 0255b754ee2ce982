#include "analyzer/analysis/waits/stuck/stalls.h"

#include "analyzer/analysis/waits/deadlock/partners.h"
#include "analyzer/analysis/waits/stuck/heads.h"
#include "analyzer/extract/goroutines.h"

static uint64_t line_key(const struct goc_hang_search *s, const struct goc_g *g)
{
    const struct goc_stack_group *group = s->goroutines->group_of[goc_g_index(s->waits, g)];
    const struct goc_call *call = group->waiting_call;
    return call != NULL ? cf_hash_mix(cf_hash_mix(0, (uintptr_t)call->location->file), (uint64_t)call->location->line)
                        : (uintptr_t)group;
}

static enum cf_status open_stall(struct goc_hang_search *s, size_t i, struct cf_map *by_line, struct goc_stalls *out)
{
    struct cf_arena *arena = s->chains.graph.target->query->arena;
    const struct goc_g *head = &s->waits->gs[i];
    struct goc_stall fresh = {
        .ground = s->chains.leaks->wakeable.leaked[i] ? GOC_STALL_UNREACHABLE
                  : s->activity == GOC_BLOCKED        ? GOC_STALL_ALL_BLOCKED
                                                      : GOC_STALL_UNSERVED,
        .idle = goc_is_idle_worker(&s->chains.graph, head),
    };
    uint64_t key = line_key(s, head) + fresh.ground;
    for (const struct goc_g *g = s->chains.links[i].behind; g != NULL && g != head;
         g = s->chains.links[goc_g_index(s->waits, g)].behind)
        key += line_key(s, g);
    struct goc_stall *stall = cf_map_get(by_line, key);
    if (stall == NULL) {
        stall = cf_arena_copy(arena, &fresh, sizeof fresh);
        CF_TRY(stall != NULL ? cf_map_put(&s->chains.graph.arena, by_line, key, stall) : CF_NO_MEMORY);
        CF_TRY(CF_PUSH(arena, &out->all, stall));
    }
    stall->holds_up_main |= s->tails[i].has_main;
    stall->cycles += s->chains.links[i].in_cycle;
    s->tails[i].stall = stall;
    return CF_OK;
}

/* A WaitGroup's waiter is linked to one of the workers only, though those beside it are as stuck. */
static void add_peers(struct goc_hang_search *s, size_t i)
{
    uint64_t line = line_key(s, &s->waits->gs[i]);
    for (const struct goc_waiter *waiter = goc_wait_at(s, i)->resource->waiters; waiter != NULL;
         waiter = waiter->next) {
        size_t peer = goc_g_index(s->waits, waiter->g);
        if (s->chains.links[peer].behind == NULL && goc_is_blocked_at(s, peer) && !s->waits->blocked[peer].selects &&
            line_key(s, waiter->g) == line)
            s->tails[peer].stall = s->tails[i].stall;
    }
}

/* The list that a goroutine belongs in; NULL if none. */
static goc_g_list *list_for(const struct goc_hang_search *s, size_t i, const struct goc_stalls *out)
{
    const struct goc_link *link = &s->chains.links[i];
    size_t head = goc_g_index(s->waits, link->head);
    const struct goc_deadlock *deadlock = s->chains.links[head].deadlock;
    struct goc_stall *stall = s->tails[head].stall;
    if (stall != NULL && (i == head || link->in_cycle))
        return &stall->members;
    if (!goc_is_behind_head(s, i))
        return NULL;
    if (deadlock != NULL)
        return &out->behind_deadlock[deadlock - s->waits->deadlocks.items];
    return stall != NULL ? &stall->victims : NULL;
}

static int compare_stalls(const void *a, const void *b)
{
    const struct goc_stall *left = *(struct goc_stall *const *)a;
    const struct goc_stall *right = *(struct goc_stall *const *)b;
    if (left->holds_up_main != right->holds_up_main)
        return CF_ORDER(right->holds_up_main, left->holds_up_main);
    if ((left->victims.len > 0) != (right->victims.len > 0))
        return CF_ORDER(right->victims.len, left->victims.len);
    if (left->idle != right->idle)
        return CF_ORDER(left->idle, right->idle);
    if (left->members.len != right->members.len)
        return CF_ORDER(right->members.len, left->members.len);
    return CF_ORDER(left->members.items[0]->id, right->members.items[0]->id);
}

static enum cf_status fill_stalls(struct goc_hang_search *s, struct goc_stalls *out)
{
    struct cf_map by_line = { 0 };
    for (size_t i = 0; i < s->waits->g_count; i++) {
        if (!goc_is_stalled_head(s, i))
            continue;
        bool is_peer = s->tails[i].stall != NULL;
        CF_TRY(open_stall(s, i, &by_line, out));
        if (!is_peer && s->tails[i].has_main && s->tails[i].stall->ground != GOC_STALL_UNREACHABLE &&
            !s->chains.links[i].in_cycle)
            add_peers(s, i);
    }
    for (size_t i = 0; i < s->waits->g_count; i++) {
        goc_g_list *list = list_for(s, i, out);
        if (list != NULL)
            CF_TRY(CF_PUSH(s->chains.graph.target->query->arena, list, &s->waits->gs[i]));
    }
    CF_SORT(&out->all, compare_stalls);
    return CF_OK;
}

enum cf_status goc_find_stalls(struct goc_target *target, const struct goc_waits *waits,
                               const struct goc_resource_details *details, const struct goc_leaks *leaks,
                               enum goc_stall_occasion occasion, struct goc_stalls *out)
{
    struct goc_hang_search s = {
        { { target, waits }, details, leaks }, waits, goc_all_goroutines(target->rt, NULL), occasion
    };
    struct cf_arena *scratch = &s.chains.graph.arena;
    bool any = false;
    s.prospects = &(struct goc_prospects){ &s.chains };
    s.chains.activity = CF_NEW(scratch, uint8_t, waits->g_count + 1);
    s.chains.links = CF_NEW(scratch, struct goc_link, waits->g_count + 1);
    s.is_main = CF_NEW(scratch, bool, waits->g_count + 1);
    s.tails = CF_NEW(scratch, struct goc_tail, waits->g_count + 1);
    *out = (struct goc_stalls){ .behind_deadlock = CF_NEW(target->query->arena, goc_g_list, waits->deadlocks.len + 1) };
    bool has_room = s.goroutines != NULL && s.chains.activity != NULL && s.chains.links != NULL && s.is_main != NULL &&
                    s.tails != NULL && out->behind_deadlock != NULL;
    enum cf_status status = has_room ? goc_trace_hangs(&s, &any) : CF_NO_MEMORY;
    if (status == CF_OK && any)
        status = fill_stalls(&s, out);
    cf_arena_fini(scratch);
    return status;
}
