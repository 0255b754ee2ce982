#include "analyzer/analysis/waits/resources/coroutines.h"

#include "analyzer/runtime/access/value.h"

enum {
    OUTERMOST_WORDS = 32 /* of a stack: they cover the frame of runtime.corostart */
};

/* The goroutine that is parked in the coro at `addr`; NULL if that is no coro of iter.Pull. */
static const struct goc_g *parked_in(struct goc_runtime *rt, cf_addr addr)
{
    struct goc_value coro = goc_struct_at(rt, "runtime.coro", addr);
    cf_addr parked;
    cf_addr closure;
    cf_addr code;
    struct goc_func func;
    if (goc_read_uint(goc_field(coro, "gp"), &parked) != CF_OK ||
        goc_read_word(goc_field(coro, "f"), 0, &closure) != CF_OK || cf_mem_word(rt->mem, closure, &code) != CF_OK ||
        !goc_func_at(rt->program, code, &func) || func.entry != code)
        return NULL;
    const struct goc_g *g = goc_g_at(rt, parked);
    return g != NULL && g->wait_reason != NULL && strcmp(g->wait_reason, "coroutine") == 0 ? g : NULL;
}

static enum cf_status add_coroutine(struct goc_queues *queues, const struct goc_goroutine *iterator, cf_addr addr,
                                    const struct goc_g *parked)
{
    struct goc_blocked *blocked = &queues->waits->blocked[goc_g_index(queues->waits, parked)];
    struct goc_resource *resource;
    if (blocked->cases != NULL)
        return CF_OK;
    CF_TRY(goc_add_resource(queues, &(struct goc_resource){ GOC_WAIT_COROUTINE, .addr = addr }, addr, &resource));
    enum goc_wait_op op = parked == iterator->g ? GOC_OP_WAIT : GOC_OP_RECEIVE;
    CF_TRY(goc_queues_add(queues, parked, resource, op));
    blocked->parked = true;
    if (parked == iterator->g)
        return CF_OK;
    const struct goc_call *call = goc_waiting_call(iterator->stack);
    struct goc_wait_owner owner = { iterator->g, resource, .release = GOC_RELEASE_SEND, .evidence = GOC_EVIDENCE_AHEAD,
                                    .call = call != NULL ? *call : *iterator->start };
    return goc_add_owner(queues->rt->query->arena, queues->waits, &owner);
}

static enum cf_status collect_iterator(struct goc_queues *queues, const struct goc_goroutine *iterator)
{
    struct goc_runtime *rt = queues->rt;
    for (size_t i = 1; i <= OUTERMOST_WORDS; i++) {
        cf_addr slot = iterator->g->stack.end - i * rt->arch->word_size;
        cf_addr candidate;
        if (slot < iterator->g->sp || cf_mem_word(rt->mem, slot, &candidate) != CF_OK)
            break;
        const struct goc_g *parked =
            candidate != 0 && !goc_range_has(iterator->g->stack, candidate) ? parked_in(rt, candidate) : NULL;
        if (parked != NULL)
            return add_coroutine(queues, iterator, candidate, parked);
    }
    return goc_spend(rt->query, 1);
}

enum cf_status goc_collect_coroutines(struct goc_queues *queues, const struct goc_goroutine_list *goroutines)
{
    CF_EACH (group, &goroutines->groups)
        if (goc_find_call((*group)->stack, "runtime.corostart") != NULL)
            CF_EACH (member, &(*group)->members)
                CF_TRY(collect_iterator(queues, *member));
    return CF_OK;
}
