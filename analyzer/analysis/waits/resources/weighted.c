#include "analyzer/analysis/waits/resources/weighted.h"

#include "analyzer/runtime/access/value.h"
#include "corefile/base/walk.h"

enum {
    MAX_STACK_WORDS = 256 /* from the innermost frame to the arguments of Acquire */
};

static const char weighted_type[] = "golang.org/x/sync/semaphore.Weighted";
static const char waiter_type[] = "golang.org/x/sync/semaphore.waiter";

/* The channel with one waiter that an element of the semaphore's list stands for; NULL if it is no such element. */
static struct goc_resource *channel_of(const struct goc_waits *waits, struct goc_value element, cf_addr list)
{
    cf_addr owner;
    cf_addr waiter;
    cf_addr ready;
    if (goc_read_uint(goc_field(element, "list"), &owner) != CF_OK || owner != list ||
        goc_read_word(goc_field(element, "Value"), 1, &waiter) != CF_OK ||
        goc_read_uint(goc_field(goc_struct_at(element.rt, waiter_type, waiter), "ready"), &ready) != CF_OK)
        return NULL;
    struct goc_resource *channel = goc_resource_at(waits, ready);
    return channel != NULL && channel->kind == GOC_WAIT_CHANNEL && channel->waiter_count == 1 ? channel : NULL;
}

/* Does nothing unless `addr` is a semaphore with waiters. */
static enum cf_status try_semaphore(struct goc_queues *queues, cf_addr addr)
{
    struct goc_value semaphore = goc_struct_at(queues->rt, weighted_type, addr);
    struct goc_value list = goc_field(semaphore, "waiters");
    struct goc_resource found = { GOC_WAIT_WEIGHTED, .addr = addr };
    struct goc_resource *resource = NULL;
    if (goc_read_int(goc_field(semaphore, "size"), &found.weighted.size) != CF_OK ||
        goc_read_int(goc_field(semaphore, "cur"), &found.weighted.used) != CF_OK)
        return CF_OK;
    struct cf_walk walk = cf_walk_begin(queues->waits->g_count);
    for (struct goc_value element = goc_deref(goc_field(list, "root.next"));
         element.status == CF_OK && cf_walk_step(&walk, element.addr) == CF_OK;
         element = goc_deref(goc_field(element, "next"))) {
        struct goc_resource *channel = channel_of(queues->waits, element, list.addr);
        if (channel == NULL)
            break;
        if (resource == NULL)
            CF_TRY(goc_add_resource(queues, &found, addr, &resource));
        struct goc_blocked *blocked = &queues->waits->blocked[goc_g_index(queues->waits, channel->waiters->g)];
        blocked->selects = blocked->cases->next_case != NULL;
        goc_move_waiter(channel, resource, GOC_OP_SEND);
    }
    return CF_OK;
}

static bool lacks_semaphore(const struct goc_blocked *blocked)
{
    for (const struct goc_waiter *waiter = blocked->cases; waiter != NULL; waiter = waiter->next_case)
        if (waiter->resource->kind != GOC_WAIT_CHANNEL)
            return false;
    return blocked->cases != NULL;
}

static enum cf_status search_stack(struct goc_queues *queues, const struct goc_g *g)
{
    const struct goc_blocked *blocked = goc_blocked_of(queues->waits, g);
    for (size_t i = 0; i < MAX_STACK_WORDS && lacks_semaphore(blocked); i++) {
        cf_addr slot = g->sp + i * queues->rt->arch->word_size;
        cf_addr candidate;
        if (!goc_range_has(g->stack, slot) || cf_mem_word(queues->rt->mem, slot, &candidate) != CF_OK)
            break;
        if (candidate != 0 && goc_resource_at(queues->waits, candidate) == NULL)
            CF_TRY(try_semaphore(queues, candidate));
    }
    return goc_spend(queues->rt->query, 1);
}

enum cf_status goc_collect_weighted(struct goc_queues *queues, const struct goc_goroutine_list *goroutines)
{
    CF_EACH (group, &goroutines->groups)
        if (goc_find_call((*group)->stack, "golang.org/x/sync/semaphore.(*Weighted).Acquire") != NULL)
            CF_EACH (member, &(*group)->members)
                CF_TRY(search_stack(queues, (*member)->g));
    return CF_OK;
}
