#include "analyzer/analysis/waits/stuck/heads.h"

#include "analyzer/analysis/crash/verdict.h"
#include "analyzer/analysis/waits/deadlock/partners.h"
#include "analyzer/analysis/waits/stuck/idioms.h"
#include "analyzer/binary/package.h"
#include "analyzer/extract/goroutines.h"

enum {
    MANY_WAITERS = 4
};

static bool only_sends(const struct goc_hang_search *s, size_t i)
{
    return goc_wait_at(s, i)->op == GOC_OP_SEND && goc_wait_at(s, i)->next_case == NULL;
}

/* A channel without data, or of errors, is how a healthy main waits for the end of the program. */
static bool waits_for_data(const struct goc_hang_search *s, size_t i)
{
    const struct goc_waiter *waiter = goc_wait_at(s, i);
    const struct goc_type *element = s->chains.details[waiter->resource->index].element;
    return waiter->resource->kind == GOC_WAIT_CHANNEL && waiter->next_case == NULL &&
           waiter->resource->channel.elem_size > 1 && (element == NULL || strcmp(element->name, "error") != 0);
}

/* Whether the rest of the process leaves no good reason for main or a test to wait like that. */
static bool main_looks_hung(const struct goc_hang_search *s, size_t i)
{
    if (s->occasion == GOC_STALLS_OF_TIMEOUT || s->activity < GOC_TICKING)
        return true;
    /* Whether a semaphore or a pool has run dry is for needs_itself to say. */
    if (s->waits->blocked[i].uses_both_ends && goc_wait_at(s, i)->resource->channel.cap > 0)
        return false;
    return only_sends(s, i) ? s->activity < GOC_RUNNING : s->activity == GOC_TICKING && waits_for_data(s, i);
}

static bool holds_lock(const struct goc_hang_search *s, size_t i)
{
    for (const struct goc_wait_owner *owner = s->waits->blocked[i].owned; owner != NULL; owner = owner->next_owned)
        if (goc_is_lock(owner->resource))
            return true;
    return false;
}

/* As a server's handlers do once the worker has gone, or the slots of a semaphore have been lost. */
static bool piles_up(const struct goc_hang_search *s, size_t i)
{
    return only_sends(s, i) && s->activity < GOC_RUNNING && goc_wait_at(s, i)->resource->waiter_count >= MANY_WAITERS;
}

/* An event loop that posts to itself, or a handler that waits for a slot which it is to give back. */
static bool sends_to_itself(const struct goc_hang_search *s, size_t i)
{
    return s->waits->blocked[i].uses_both_ends && only_sends(s, i) &&
           (s->activity < GOC_RUNNING || goc_wait_at(s, i)->resource->channel.cap == 0);
}

/* As handlers do once the members of a pool have been lost. */
static bool waits_for_empty_pool(const struct goc_hang_search *s, size_t i)
{
    const struct goc_waiter *waiter = goc_wait_at(s, i);
    return s->waits->blocked[i].uses_both_ends && waiter->op == GOC_OP_RECEIVE && waiter->next_case == NULL &&
           waiter->resource->channel.cap > 0 && waiter->resource->waiter_count >= MANY_WAITERS &&
           s->activity < GOC_RUNNING;
}

static const struct goc_site *site_of_wait(const struct goc_hang_search *s, size_t i)
{
    const struct goc_call *call = goc_user_call(s->goroutines->group_of[i]->stack);
    return call != NULL ? call->site : NULL;
}

/* Anyone can reset a timer, so it counts only if the receive comes right after the Stop. A ticker is seldom reset. */
static bool waits_for_stopped_timer(const struct goc_hang_search *s, size_t i)
{
    const struct goc_resource *channel = goc_wait_at(s, i)->resource;
    if (!channel->has_timer || channel->due != 0 || goc_wait_at(s, i)->next_case != NULL || site_of_wait(s, i) == NULL)
        return false;
    return channel->period != 0 || goc_drains_timer(s->chains.graph.target->rt, site_of_wait(s, i));
}

/* Whether it could be part of a stall that cannot be proven. Only then is all code worth reading. */
static bool is_suspect(const struct goc_hang_search *s, size_t i)
{
    if (s->occasion == GOC_STALLS_OF_CRASH || s->chains.leaks->wakeable.leaked[i])
        return false;
    bool owes_and_sends = only_sends(s, i) && s->waits->blocked[i].owned != NULL;
    return (s->is_main[i] && main_looks_hung(s, i)) || (only_sends(s, i) && s->activity < GOC_TICKING) ||
           ((holds_lock(s, i) || owes_and_sends) && s->activity < GOC_RUNNING) || piles_up(s, i) ||
           sends_to_itself(s, i) || waits_for_empty_pool(s, i) || waits_for_stopped_timer(s, i);
}

/* A wait that has no partner ahead of it may still be ended by others, unless it is for a lock or a WaitGroup. */
static bool is_victim(const struct goc_hang_search *s, size_t i)
{
    const struct goc_link *link = &s->chains.links[i];
    const struct goc_g *g = &s->waits->gs[i];
    if (!goc_is_blocked_at(s, i) || link->behind == NULL || link->in_cycle || goc_is_idle_worker(&s->chains.graph, g))
        return false;
    if (goc_is_doomed(&s->chains, g) || !goc_takes_partners(goc_wait_at(s, i)->resource))
        return true;
    return s->activity < GOC_TICKING || is_suspect(s, i) ||
           (only_sends(s, i) && sends_to_itself(s, goc_g_index(s->waits, link->head)));
}

/* The chain from a victim to its head must be of victims all the way. */
bool goc_is_behind_head(const struct goc_hang_search *s, size_t i)
{
    enum {
        CHECKED_LINKS = 64 /* keeps a long chain from taking quadratic time */
    };
    for (int step = 0; step < CHECKED_LINKS; step++) {
        if (!is_victim(s, i))
            return step > 0 && (s->chains.links[i].behind == NULL || s->chains.links[i].in_cycle);
        i = goc_g_index(s->waits, s->chains.links[i].behind);
    }
    return true;
}

/* The innermost call that is no part of the wait itself; NULL if there is none. */
static const struct goc_call *caller_of_wait(const struct goc_stack *stack)
{
    for (const struct goc_call *call = stack->calls; call < stack->calls + stack->len; call++) {
        const char *name = call->location->function;
        if (!call->system && name != NULL && !goc_is_in_package(name, "sync") &&
            !goc_is_in_package(name, "internal/sync") && !goc_is_in_package(name, "time"))
            return call;
    }
    return NULL;
}

/* A package is busy while a goroutine waits in a call from it into another, unless that is for a new connection. */
static enum cf_status find_busy_packages(struct goc_hang_search *s)
{
    CF_EACH (group, &s->goroutines->groups) {
        const struct goc_stack *stack = (*group)->stack;
        const struct goc_call *waiting = caller_of_wait(stack);
        if (waiting == NULL || goc_find_call(stack, "internal/poll.(*FD).Accept") != NULL)
            continue;
        for (const struct goc_call *call = waiting; call < stack->calls + stack->len; call++)
            if (goc_package_key(call->location) != goc_package_key(waiting->location))
                CF_TRY(cf_map_put(&s->chains.graph.arena, &s->busy_packages, goc_package_key(call->location), *group));
    }
    return CF_OK;
}

/*
 * A generator that is ahead of its consumers sends in a loop. A consumer that is at work may come back by a way that
 * its code does not show, as through an interface.
 */
static bool sends_in_vain(const struct goc_hang_search *s, size_t i)
{
    const struct goc_call *call = s->goroutines->group_of[i]->waiting_call;
    return only_sends(s, i) && !s->chains.graph.sends_again[i] && call != NULL &&
           cf_map_get(&s->busy_packages, goc_package_key(call->location)) == NULL;
}

static void count_victims(struct goc_hang_search *s)
{
    for (size_t i = 0; i < s->waits->g_count; i++) {
        const struct goc_link *link = &s->chains.links[i];
        size_t head = goc_g_index(s->waits, link->head);
        struct goc_tail *tail = &s->tails[head];
        bool victim = goc_is_behind_head(s, i);
        if (!victim && !link->in_cycle && link->behind != NULL)
            continue;
        tail->victims += victim;
        tail->has_main |= s->is_main[i] && goc_is_blocked_at(s, i) && (victim || !link->served) &&
                          (goc_is_doomed(&s->chains, link->head) || main_looks_hung(s, i) ||
                           (sends_in_vain(s, head) && main_looks_hung(s, head)));
        /* Workers that take turns to wait for a job under one lock are idle. */
        tail->has_locker |= victim && goc_is_lock(goc_wait_at(s, i)->resource) &&
                            !(s->chains.graph.loops[goc_g_index(s->waits, link->behind)] &&
                              goc_waits_at_same_lock_call(s->chains.graph.target->rt, goc_wait_at(s, i), link->behind));
    }
}

/* As `forever := make(chan bool); <-forever`, or a Wait after an Add for each of the servers that main has started. */
static bool keeps_process_alive(const struct goc_hang_search *s, size_t i)
{
    const struct goc_resource *resource = goc_wait_at(s, i)->resource;
    int64_t awake = 0;
    if (s->waits->gs[i].id != 1 || s->activity < GOC_POLLING || site_of_wait(s, i) == NULL)
        return false;
    for (size_t other = 0; other < s->waits->g_count; other++)
        awake += !s->waits->gs[other].system && s->chains.activity[other] != GOC_BLOCKED;
    return (resource->kind != GOC_WAIT_GROUP || resource->group.counter <= CF_MAX(awake, 1)) &&
           goc_waits_on_unshared(s->chains.graph.target->rt, site_of_wait(s, i));
}

/* Whether it waits for ever on purpose, as in `select {}` or a server's `<-context.Background().Done()`. */
static bool is_deliberate(const struct goc_hang_search *s, size_t i)
{
    const struct goc_waiter *waiter = goc_wait_at(s, i);
    const struct goc_stack_group *group = s->goroutines->group_of[i];
    if (waiter->resource->kind == GOC_WAIT_EMPTY_SELECT)
        return true;
    if (waiter->resource->kind == GOC_WAIT_GROUP)
        return keeps_process_alive(s, i);
    if (waiter->op != GOC_OP_RECEIVE || waiter->next_case != NULL)
        return false;
    if (waiter->resource->kind == GOC_WAIT_NIL_CHANNEL)
        return s->activity >= GOC_LISTENING && group->members.len == 1;
    const char *function = group->waiting_call != NULL ? group->waiting_call->location->function : NULL;
    bool in_main = function != NULL && strcmp(function, "main.main") == 0;
    return (s->activity >= GOC_LISTENING && in_main && !waits_for_data(s, i)) || keeps_process_alive(s, i);
}

/* A producer in a loop may only be held back by a full buffer, and a worker in one may only have no job. */
static bool needs_itself(const struct goc_hang_search *s, size_t i)
{
    const struct goc_resource *resource = goc_wait_at(s, i)->resource;
    if (waits_for_empty_pool(s, i))
        return !s->chains.graph.loops[i];
    if (!sends_to_itself(s, i))
        return false;
    bool queues_events = resource->channel.elem_size > 1 && (s->tails[i].victims > 0 || resource->waiter_count > 1);
    return resource->channel.cap == 0 || queues_events || !s->chains.graph.sends_again[i];
}

/* The actions that would end the wait. A close is not how data comes, unless that is received in a loop. */
static unsigned actions_that_wake(const struct goc_hang_search *s, size_t i)
{
    const struct goc_stack *stack = s->goroutines->group_of[i]->stack;
    const struct goc_call *call = caller_of_wait(stack);
    unsigned actions = call != NULL && cf_has_prefix(call->location->function, "io.(*pipe).") ? GOC_MAY_USE_PIPE : 0;
    for (const struct goc_waiter *waiter = goc_wait_at(s, i); waiter != NULL; waiter = waiter->next_case) {
        if (waiter->resource->kind == GOC_WAIT_GROUP)
            actions |= GOC_GROUP_ACTIONS;
        else if (waiter->op == GOC_OP_SEND)
            actions |= 1U << GOC_DO_RECEIVE;
        else if (goc_takes_partners(waiter->resource))
            actions |= 1U << GOC_DO_SEND | (waits_for_data(s, i) && !s->chains.graph.loops[i] ? 0 : 1U << GOC_DO_CLOSE);
    }
    return actions != 0 ? actions | GOC_MAY_CALL_ANYTHING : 0;
}

/* For a wait that healthy programs often have: whether any code that can still run may end it. */
static bool may_be_served(const struct goc_hang_search *s, size_t i)
{
    return s->occasion != GOC_STALLS_OF_TIMEOUT &&
           (goc_prospects_anywhere(s->prospects) & actions_that_wake(s, i)) != 0;
}

/* For one that they seldom have: whether periodic work of its own package may, as a flusher or a janitor does. */
static bool may_be_served_soon(const struct goc_hang_search *s, size_t i)
{
    const struct goc_call *call = s->goroutines->group_of[i]->waiting_call;
    return s->occasion != GOC_STALLS_OF_TIMEOUT && call != NULL &&
           (goc_prospects_near(s->prospects, call->location) & actions_that_wake(s, i)) != 0;
}

/* A goroutine that is woken in a way that cannot be told may go on to serve others. */
static bool may_wake_anyone(const struct goc_hang_search *s)
{
    return s->occasion != GOC_STALLS_OF_TIMEOUT &&
           (goc_prospects_anywhere(s->prospects) & (GOC_CHANNEL_ACTIONS | GOC_MAY_CALL_ANYTHING)) != 0;
}

/* The linker leaves Reset out of a program that never calls it. */
static bool may_be_resumed(const struct goc_hang_search *s)
{
    struct goc_func reset;
    return goc_func_named(s->chains.graph.target->rt->program, "time.(*Ticker).Reset", &reset) &&
           (goc_prospects_anywhere(s->prospects) & (GOC_MAY_RESET_TICKER | GOC_MAY_CALL_ANYTHING)) != 0;
}

/* Alone, it offers the next value until someone wants it. */
static bool is_generator(const struct goc_hang_search *s, size_t i)
{
    const struct goc_resource *resource = goc_wait_at(s, i)->resource;
    return s->chains.graph.sends_again[i] && s->tails[i].victims == 0 && resource->waiter_count == 1 &&
           resource->channel.cap == 0 && s->activity != GOC_BLOCKED;
}

/* Whether the rest of the process is too quiet for the wait to be an ordinary one. */
static bool waits_in_silence(const struct goc_hang_search *s, size_t i)
{
    /* If no global leads to it, then some goroutine that can wake does. */
    if (!s->chains.leaks->wakeable.from_globals[goc_wait_at(s, i)->resource->index] && s->activity != GOC_BLOCKED &&
        s->occasion != GOC_STALLS_OF_TIMEOUT)
        return false;
    if (s->tails[i].has_main)
        return !s->chains.graph.loops[i] || s->activity < GOC_TICKING || s->occasion == GOC_STALLS_OF_TIMEOUT;
    return only_sends(s, i) && s->activity < GOC_TICKING && !is_generator(s, i);
}

bool goc_is_stalled_head(const struct goc_hang_search *s, size_t i)
{
    const struct goc_link *link = &s->chains.links[i];
    const struct goc_tail *tail = &s->tails[i];
    if (link->head != &s->waits->gs[i] || !goc_is_blocked_at(s, i))
        return false;
    if (s->chains.leaks->wakeable.leaked[i])
        return tail->victims > 0 || !is_deliberate(s, i);
    const struct goc_resource *resource = goc_wait_at(s, i)->resource;
    if (link->served || s->occasion == GOC_STALLS_OF_CRASH || resource->changing_hands)
        return false;
    if (waits_for_stopped_timer(s, i) && (resource->period == 0 || tail->victims > 0))
        return resource->period == 0 || s->occasion == GOC_STALLS_OF_TIMEOUT || !may_be_resumed(s);
    if (needs_itself(s, i))
        return resource->channel.cap == 0 || !may_be_served_soon(s, i);
    if ((tail->has_locker && s->activity < GOC_RUNNING) || (piles_up(s, i) && sends_in_vain(s, i)))
        return only_sends(s, i) ? !may_be_served_soon(s, i) : !may_be_served(s, i);
    if (!waits_in_silence(s, i))
        return false;
    if (!tail->has_main)
        return !may_wake_anyone(s);
    return only_sends(s, i) && !s->chains.graph.sends_again[i] ? !may_be_served_soon(s, i) : !may_be_served(s, i);
}

static void mark_goroutines(struct goc_hang_search *s)
{
    CF_EACH (deadlock, &s->waits->deadlocks) {
        CF_EACH (g, &deadlock->members)
            s->chains.links[goc_g_index(s->waits, *g)].deadlock = deadlock;
        CF_EACH (g, &deadlock->victims)
            s->chains.links[goc_g_index(s->waits, *g)].deadlock = deadlock;
    }
    CF_EACH (group, &s->goroutines->groups) {
        bool is_test = goc_find_call((*group)->stack, "testing.tRunner") != NULL;
        CF_EACH (member, &(*group)->members)
            s->is_main[goc_g_index(s->waits, (*member)->g)] = is_test || (*member)->id == 1;
    }
}

enum cf_status goc_trace_hangs(struct goc_hang_search *s, bool *any)
{
    struct goc_target *target = s->chains.graph.target;
    const struct goc_verdict *verdict = goc_verdict(target);
    const struct goc_g *ending = verdict != NULL && verdict->goroutine != NULL ? verdict->goroutine->g : NULL;
    s->activity = goc_find_activity(target->rt, s->waits, s->chains.details, ending, s->chains.activity);
    mark_goroutines(s);
    bool any_leaked = false;
    bool any_suspect = false;
    for (size_t i = 0; i < s->waits->g_count; i++) {
        any_leaked |= goc_is_blocked_at(s, i) && s->chains.leaks->wakeable.leaked[i];
        any_suspect |= goc_is_blocked_at(s, i) && is_suspect(s, i);
    }
    *any = any_leaked || any_suspect;
    if (!*any)
        return CF_OK;
    CF_TRY(goc_link_chains(&s->chains, any_suspect));
    if (any_suspect) {
        CF_TRY(goc_serve_referenced(&s->chains));
        CF_TRY(find_busy_packages(s));
    }
    count_victims(s);
    return CF_OK;
}
