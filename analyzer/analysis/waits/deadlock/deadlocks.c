#include "analyzer/analysis/waits/deadlock/deadlocks.h"

#include "analyzer/analysis/crash/verdict.h"
#include "analyzer/analysis/waits/stages.h"

static uint32_t node_of(const struct goc_deadlock_search *search, const struct goc_g *g)
{
    return (uint32_t)(g - search->waits->gs);
}

static enum cf_status link_holder(struct goc_deadlock_search *search, const struct goc_wait_holder *holder)
{
    static const enum goc_wait_op served[GOC_DUTY_COUNT] = {
        [GOC_DUTY_UNLOCK] = GOC_OP_LOCK,  [GOC_DUTY_READ_UNLOCK] = GOC_OP_DRAIN, [GOC_DUTY_DONE] = GOC_OP_WAIT,
        [GOC_DUTY_SEND] = GOC_OP_RECEIVE, [GOC_DUTY_RECEIVE] = GOC_OP_SEND,      [GOC_DUTY_CLOSE] = GOC_OP_RECEIVE,
    };
    uint32_t gate = goc_gate_of(search, holder->resource, served[holder->duty]);
    search->graph.nodes[gate].needs_all = holder->resource->kind != GOC_WAIT_CHANNEL;
    return goc_stuck_link(&search->graph, gate, node_of(search, holder->g));
}

/* A full channel of empty values is a semaphore, and each slot in it has its own holder. */
static void release_open_semaphores(struct goc_deadlock_search *search)
{
    CF_EACH (resource, &search->waits->resources) {
        uint32_t gate = goc_gate_of(search, *resource, GOC_OP_SEND);
        if ((*resource)->kind == GOC_WAIT_CHANNEL && (*resource)->channel.elem_size == 0 &&
            search->graph.nodes[gate].stuck_edges < (*resource)->channel.len)
            goc_stuck_release(&search->graph, gate);
    }
}

static enum cf_status build_graph(struct goc_deadlock_search *search)
{
    const struct goc_waits *waits = search->waits;
    struct goc_stuck_graph *graph = &search->graph;
    CF_TRY(goc_stuck_init(graph, &search->arena, search->goroutine_count + 2 * waits->resources.len));
    CF_EACH (claim, &search->partners.all)
        CF_TRY(link_holder(search, &claim->holder));
    CF_EACH (resource, &waits->resources) {
        const struct goc_g *writer = goc_pending_writer(*resource);
        if (writer != NULL)
            CF_TRY(goc_stuck_link(graph, goc_gate_of(search, *resource, GOC_OP_LOCK), node_of(search, writer)));
        for (const struct goc_wait_holder *holder = (*resource)->holders; holder != NULL; holder = holder->next)
            CF_TRY(link_holder(search, holder));
    }
    for (uint32_t i = 0; i < search->goroutine_count; i++)
        for (const struct goc_waiter *w = waits->blocked[i].cases; w != NULL && waits->blocked[i].settled;
             w = w->next_case)
            CF_TRY(goc_stuck_link(graph, i, goc_gate_of(search, w->resource, w->op)));
    goc_stuck_settle(graph);
    release_open_semaphores(search);
    return goc_stuck_find_cycles(graph);
}

/* Whether `waiter` waits for a lock at the very call with which `leader` took it. */
static bool follows(struct goc_runtime *rt, const struct goc_waiter *waiter, const struct goc_g *leader)
{
    const struct goc_wait_holder *holder = waiter->resource->holders;
    const struct goc_call *call = goc_user_call(goc_stack_of(rt, waiter->g));
    return holder != NULL && holder->g == leader && holder->at_lock && holder->call.location != NULL && call != NULL &&
           call->location->file == holder->call.location->file && call->location->line == holder->call.location->line;
}

/* Another waiter in the same queue is no partner, and neither is a fellow worker that may put a job back. */
static bool is_partner(struct goc_runtime *rt, const struct goc_waits *waits, const struct goc_wait_holder *holder)
{
    const struct goc_waiter *first = holder->resource->waiters;
    const struct goc_waiter *own = goc_blocked_of(waits, holder->g)->cases;
    if (holder->resource->due != 0 || !goc_duty_serves(holder->duty, first->op))
        return false;
    if (own != NULL && first->op == GOC_OP_RECEIVE && follows(rt, own, first->g))
        return false;
    while (own != NULL && own->resource != holder->resource)
        own = own->next_case;
    return own == NULL;
}

/* Adds those goroutines of a group that are going to serve some channel on which others wait. */
static enum cf_status add_partners(struct goc_deadlock_search *search, struct goc_duty_reader *reader,
                                   const struct goc_group *group, bool thorough)
{
    struct goc_claims *partners = &search->partners;
    size_t kept = partners->all.len;
    CF_TRY(goc_read_duties(reader, group, thorough, partners));
    for (size_t i = kept; i < partners->all.len; i++)
        if (is_partner(search->target->rt, search->waits, &partners->all.items[i].holder))
            partners->all.items[kept++] = partners->all.items[i];
    partners->all.len = kept;
    return CF_OK;
}

static bool may_deadlock(const struct goc_resource *resource)
{
    return goc_is_lock(resource) || resource->kind == GOC_WAIT_GROUP ||
           (resource->kind == GOC_WAIT_CHANNEL && resource->due == 0);
}

/* Selects are what servers idle in, and their code is long. One is read only if it takes part in some other wait. */
static bool is_suspect(const struct goc_deadlock_search *search, const struct goc_group *group, const bool *served)
{
    CF_EACH (g, &group->members) {
        const struct goc_blocked *blocked = goc_blocked_of(search->waits, *g);
        bool suspect = blocked->settled && blocked->cases != NULL;
        for (const struct goc_waiter *w = blocked->cases; suspect && w != NULL; w = w->next_case)
            suspect = may_deadlock(w->resource) && (!blocked->selects || served[w->resource->index]);
        if (suspect)
            return true;
    }
    return false;
}

static enum cf_status add_suspects(struct goc_deadlock_search *search, struct goc_duty_reader *reader)
{
    const struct goc_stacks *stacks = goc_stacks(search->target->rt);
    bool *served = CF_NEW(&search->arena, bool, search->waits->resources.len);
    bool *read = CF_NEW(&search->arena, bool, stacks->groups.len);
    if (served == NULL || read == NULL)
        return CF_NO_MEMORY;
    for (size_t known = 0, pass = 0; pass == 0 || known < search->partners.all.len; pass++) {
        for (; known < search->partners.all.len; known++)
            served[search->partners.all.items[known].holder.resource->index] = true;
        for (size_t i = 0; i < stacks->groups.len; i++) {
            if (read[i] || !is_suspect(search, stacks->groups.items[i], served))
                continue;
            read[i] = true;
            CF_TRY(add_partners(search, reader, stacks->groups.items[i], false));
        }
    }
    return CF_OK;
}

static enum cf_status add_everyone(struct goc_deadlock_search *search, struct goc_duty_reader *reader)
{
    search->partners.all.len = 0;
    CF_EACH (group, &goc_stacks(search->target->rt)->groups)
        CF_TRY(add_partners(search, reader, *group, true));
    return CF_OK;
}

static bool has_stuck_channel(const struct goc_deadlock_search *search)
{
    CF_EACH (claim, &search->partners.all)
        if (search->graph.nodes[goc_gate_of(search, claim->holder.resource, claim->holder.resource->waiters->op)].stuck)
            return true;
    return false;
}

static bool has_blocked_holder(const struct goc_waits *waits)
{
    CF_EACH (resource, &waits->resources)
        for (const struct goc_wait_holder *holder = (*resource)->holders; holder != NULL; holder = holder->next)
            if (goc_blocked_of(waits, holder->g)->settled)
                return true;
    return false;
}

static enum cf_status read_code(struct goc_deadlock_search *search, unsigned wanted,
                                enum cf_status (*add)(struct goc_deadlock_search *, struct goc_duty_reader *))
{
    struct goc_duty_reader *reader;
    CF_TRY(goc_duty_reader_open(search->target->rt, search->waits, wanted, &search->arena, &reader));
    enum cf_status status = add(search, reader);
    goc_duty_reader_close(reader);
    return status;
}

/* Only if the blocked goroutines alone make a channel look stuck is the code of all the others read. */
static enum cf_status search_graph(struct goc_deadlock_search *search, bool all_asleep)
{
    CF_TRY(read_code(search, GOC_CHANNEL_ACTIONS, add_suspects));
    if (search->partners.all.len == 0 && !has_blocked_holder(search->waits) && !all_asleep)
        return CF_OK;
    CF_TRY(build_graph(search));
    if (!has_stuck_channel(search) && !all_asleep)
        return CF_OK;
    CF_TRY(read_code(search, GOC_CHANNEL_ACTIONS | GOC_SEARCH_DEEP, add_everyone));
    CF_TRY(build_graph(search));
    return has_stuck_channel(search) && !all_asleep ? goc_vet_channels(search) : CF_OK;
}

static int compare_deadlocks(const void *a, const void *b)
{
    return CF_ORDER(((const struct goc_deadlock *)a)->members.items[0]->id,
                    ((const struct goc_deadlock *)b)->members.items[0]->id);
}

static enum cf_status record_cycles(struct goc_deadlock_search *search)
{
    struct goc_waits *waits = search->waits;
    struct cf_arena *arena = search->target->rt->query->arena;
    const struct goc_stuck_graph *graph = &search->graph;
    uint32_t *cycle_of = CF_NEW(&search->arena, uint32_t, graph->node_count);
    if (cycle_of == NULL)
        return CF_NO_MEMORY;
    goc_stuck_blame(graph, cycle_of);
    for (uint32_t i = 0; i < graph->cycle_count; i++)
        CF_TRY(CF_PUSH(arena, &waits->deadlocks, (struct goc_deadlock){ .cycle = true }));
    for (uint32_t i = 0; i < search->goroutine_count; i++) {
        if (cycle_of[i] == 0)
            continue;
        struct goc_deadlock *deadlock = &waits->deadlocks.items[cycle_of[i] - 1];
        goc_g_list *list = graph->nodes[i].cycle != 0 ? &deadlock->members : &deadlock->victims;
        CF_TRY(CF_PUSH(arena, list, &waits->gs[i]));
        for (const struct goc_waiter *w = waits->blocked[i].cases; w != NULL; w = w->next_case)
            w->resource->in_deadlock = true;
    }
    CF_SORT(&waits->deadlocks, compare_deadlocks);
    for (size_t i = search->partners.all.len; i-- > 0;)
        if (search->partners.all.items[i].holder.resource->in_deadlock)
            CF_TRY(goc_add_holder(arena, waits, &search->partners.all.items[i].holder));
    return CF_OK;
}

static enum cf_status record_sleepers(struct goc_runtime *rt, struct goc_waits *waits)
{
    struct goc_deadlock deadlock = { 0 };
    CF_EACH (g, &goc_goroutines(rt)->gs) {
        if (g->system)
            continue;
        CF_TRY(CF_PUSH(rt->query->arena, &deadlock.members, g));
        for (const struct goc_waiter *w = goc_blocked_of(waits, g)->cases; w != NULL; w = w->next_case)
            w->resource->in_deadlock = true;
    }
    return deadlock.members.len > 0 ? CF_PUSH(rt->query->arena, &waits->deadlocks, deadlock) : CF_OK;
}

enum cf_status goc_find_deadlocks(struct goc_target *target, struct goc_waits *waits)
{
    struct goc_runtime *rt = target->rt;
    const struct goc_verdict *verdict = goc_verdict(target);
    bool all_asleep = verdict != NULL && verdict->kind == GOC_CRASH_FATAL && verdict->fixed_text != NULL &&
                      cf_has_prefix(verdict->fixed_text, "all goroutines are asleep");
    struct goc_deadlock_search search = { target, waits, (uint32_t)goc_goroutines(rt)->gs.len };
    enum cf_status status = search_graph(&search, all_asleep);
    if (status == CF_OK && search.graph.cycle_count > 0)
        status = record_cycles(&search);
    else if (status == CF_OK && all_asleep)
        status = record_sleepers(rt, waits);
    cf_arena_fini(&search.arena);
    return status;
}
