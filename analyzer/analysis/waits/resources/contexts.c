/*
 * A channel does not point to its context, so contexts are looked for on stacks and behind timers. Every derived
 * context starts with its parent, an interface, and a cancel function captures its context first. So the second word
 * of each leads on to a context.
 */
#include "analyzer/analysis/waits/resources/contexts.h"

#include "analyzer/extract/goroutines.h"
#include "analyzer/runtime/access/layout.h"
#include "analyzer/runtime/access/value.h"
#include "analyzer/runtime/data/interface.h"
#include "analyzer/runtime/sched/timers.h"

enum {
    MAX_CHAIN = 32,
    MAX_STACK_WORDS = 512,
    MAX_PROBES = 1 << 18,
    MAX_FAILURES = 4, /* among goroutines with the same stack, after which the rest are not searched */
};

struct search {
    struct goc_runtime *rt;
    const struct goc_waits *waits;
    struct goc_context *contexts; /* by resource */
    uint64_t done_offset;         /* of the channel in a cancelCtx */
    cf_addr done_type;            /* the descriptor that is stored before it; 0 until one has been seen */
    struct cf_map timers;         /* by the address of the context that they cancel */
    size_t probes;
    bool cut_short; /* a limit kept some goroutine or part of a stack from being searched */
    struct cf_arena arena;
};

/* Candidates are guesses, so an unreadable word is no damage. It gives 0, which matches no context. */
static cf_addr word_at(const struct search *search, cf_addr addr)
{
    uint64_t value;
    return cf_mem_word(search->rt->mem, addr, &value) == CF_OK ? value : 0;
}

static cf_addr parent_of(const struct search *search, cf_addr context)
{
    return word_at(search, context + search->rt->arch->word_size);
}

/* Whether it looks like a Done channel, and its context has not been found yet. */
static bool could_be_done(const struct search *search, const struct goc_resource *resource)
{
    return resource != NULL && resource->waiters != NULL && resource->kind == GOC_WAIT_CHANNEL &&
           resource->channel.elem_size == 0 && resource->channel.cap == 0 &&
           search->contexts[resource->index].addr == 0;
}

static bool is_channel_type(struct search *search, cf_addr descriptor)
{
    if (descriptor == 0 || descriptor == search->done_type)
        return descriptor != 0;
    const struct goc_type *type = goc_type_of_descriptor(search->rt->types, descriptor);
    if (type == NULL || type->kind != GOC_KIND_CHAN)
        return false;
    search->done_type = descriptor;
    return true;
}

static void note_context(struct search *search, cf_addr candidate)
{
    cf_addr slot = candidate + search->done_offset;
    const struct goc_resource *channel = goc_resource_at(search->waits, word_at(search, slot));
    if (!could_be_done(search, channel) ||
        !is_channel_type(search, word_at(search, slot - search->rt->arch->word_size)))
        return;
    struct goc_context *context = &search->contexts[channel->index];
    context->addr = candidate;
    const struct goc_timer *timer = NULL;
    for (int depth = 0; timer == NULL && candidate != 0 && depth < MAX_CHAIN; depth++) {
        timer = cf_map_get(&search->timers, candidate);
        /* A context of another package, or WithoutCancel, need not pass a deadline on. */
        struct goc_dynamic parent;
        if (goc_dynamic_type(search->rt, true, word_at(search, candidate), &parent) != CF_OK || parent.type == NULL ||
            !cf_has_prefix(parent.type->name, "*context."))
            break;
        candidate = parent_of(search, candidate);
        if (timer == NULL && depth + 1 == MAX_CHAIN)
            goc_note_cutoff(search->rt->query, "context", "a deadline was sought in only %d parents of a context",
                            MAX_CHAIN);
    }
    context->deadline = timer != NULL ? timer->when : 0;
}

static void follow(struct search *search, cf_addr candidate)
{
    for (int depth = 0; depth < MAX_CHAIN && candidate != 0 && search->probes++ < MAX_PROBES; depth++) {
        note_context(search, candidate);
        candidate = parent_of(search, candidate);
    }
    search->cut_short |= search->probes > MAX_PROBES;
}

static void search_stack(struct search *search, const struct goc_g *g)
{
    size_t word = search->rt->arch->word_size;
    for (size_t i = 0; g != NULL && i < MAX_STACK_WORDS && goc_range_has(g->stack, g->sp + i * word); i++) {
        cf_addr candidate = word_at(search, g->sp + i * word);
        const struct cf_region *region = cf_mem_region(search->rt->mem, candidate);
        if (region != NULL && region->writable && !goc_range_has(g->stack, candidate))
            follow(search, candidate);
    }
    search->cut_short |= g != NULL && goc_range_has(g->stack, g->sp + MAX_STACK_WORDS * word);
}

static bool has_unmatched_case(const struct search *search, const struct goc_g *g)
{
    for (const struct goc_waiter *w = goc_blocked_of(search->waits, g)->cases; w != NULL; w = w->next_case)
        if (w->op == GOC_OP_RECEIVE && could_be_done(search, w->resource))
            return true;
    return false;
}

static bool has_context(const struct search *search, const struct goc_g *g)
{
    for (const struct goc_waiter *w = goc_blocked_of(search->waits, g)->cases; w != NULL; w = w->next_case)
        if (search->contexts[w->resource->index].addr != 0)
            return true;
    return false;
}

static void search_group(struct search *search, const struct goc_stack_group *group)
{
    size_t failures = 0;
    CF_EACH (member, &group->members) {
        const struct goc_g *g = (*member)->g;
        if (failures == MAX_FAILURES || search->probes >= MAX_PROBES) {
            search->cut_short |= has_unmatched_case(search, g);
            break;
        }
        if (has_unmatched_case(search, g))
            search_stack(search, g);
        if (has_unmatched_case(search, g) && !has_context(search, g))
            search_stack(search, goc_g_by_id(search->rt, g->parent_id));
        failures += !has_context(search, g);
    }
}

static enum cf_status search_timers(struct search *search)
{
    const struct goc_timers *timers = goc_timers(search->rt);
    for (int pass = 0; pass < 2; pass++) {
        CF_EACH (timer, &timers->all) {
            if (timer->function == NULL || !cf_has_prefix(timer->function, "context.WithDeadline"))
                continue;
            /* In Go 1.20 the timer's context does not start with its cancelCtx but with a pointer to it. */
            cf_addr context = parent_of(search, timer->argument);
            const struct cf_region *first = cf_mem_region(search->rt->mem, word_at(search, context));
            cf_addr inner = first != NULL && first->writable ? word_at(search, context) : context;
            if (pass == 0) {
                CF_TRY(cf_map_put(&search->arena, &search->timers, context, timer));
                CF_TRY(cf_map_put(&search->arena, &search->timers, inner, timer));
            } else {
                note_context(search, inner);
            }
        }
    }
    return CF_OK;
}

static bool has_unmatched_channel(const struct search *search)
{
    CF_EACH (resource, &search->waits->resources)
        if (could_be_done(search, *resource))
            return true;
    return false;
}

static enum cf_status search_all(struct search *search)
{
    CF_TRY(search_timers(search));
    CF_EACH (group, &goc_all_goroutines(search->rt, NULL)->groups) {
        CF_TRY(goc_spend(search->rt->query, (*group)->members.len));
        search_group(search, *group);
    }
    if (search->cut_short && has_unmatched_channel(search))
        goc_note_cutoff(search->rt->query, "context",
                        "not all stacks were searched for contexts, so a Done channel may show as a plain channel");
    return CF_OK;
}

enum cf_status goc_find_contexts(struct goc_runtime *rt, const struct goc_waits *waits, struct goc_context *contexts)
{
    struct search search = { rt, waits, contexts };
    struct goc_field done;
    if (!has_unmatched_channel(&search) ||
        goc_find_field(goc_type_named(rt->types, "context.cancelCtx"), "done", &done) != CF_OK)
        return CF_OK;
    search.done_offset = done.offset + rt->arch->word_size;
    enum cf_status status = search_all(&search);
    cf_arena_fini(&search.arena);
    return status;
}
