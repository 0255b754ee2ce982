/* Weighs what goroutines' code says that they hold against the state of each lock and WaitGroup. */
#include "analyzer/analysis/waits/owners/duties.h"
#include "analyzer/analysis/waits/stages.h"

/* More would tell nothing. */
enum {
    MAX_SUSPECTS = 4
};

/* How many goroutines can have that duty at once. */
static int64_t capacity(const struct goc_resource *resource, enum goc_duty duty)
{
    if (resource->kind == GOC_WAIT_GROUP)
        return resource->group.counter;
    if (resource->kind != GOC_WAIT_RWMUTEX)
        return resource->mutex.locked;
    return duty == GOC_DUTY_UNLOCK ? resource->rwmutex.write_locked : resource->rwmutex.active_readers;
}

/*
 * That a goroutine holds what it waits for needs more proof: its Unlock may be deferred ahead of its Lock, or it may
 * use the mutex as a semaphore which another goroutine releases.
 */
static bool is_credible(const struct goc_waits *waits, const struct goc_claim *claim)
{
    const struct goc_wait_holder *holder = &claim->holder;
    const struct goc_waiter *waiter = goc_blocked_of(waits, holder->g)->cases;
    if (waiter == NULL || waiter->resource != holder->resource || holder->duty == GOC_DUTY_DONE)
        return true;
    return claim->acquired && !(claim->shared && holder->evidence == GOC_EVIDENCE_LOCKED);
}

/* By resource and duty, then by falling id, since each holder is linked in front. */
static int compare_claims(const void *a, const void *b)
{
    const struct goc_wait_holder *left = &((const struct goc_claim *)a)->holder;
    const struct goc_wait_holder *right = &((const struct goc_claim *)b)->holder;
    if (left->resource != right->resource)
        return CF_ORDER(left->resource->index, right->resource->index);
    if (left->duty != right->duty)
        return CF_ORDER(left->duty, right->duty);
    return CF_ORDER(right->g->id, left->g->id);
}

static int64_t count_from(const struct goc_claim *claims, size_t count, enum goc_evidence least)
{
    int64_t found = 0;
    for (size_t i = 0; i < count; i++)
        found += claims[i].holder.evidence >= least;
    return found;
}

static enum cf_status add_suspects(struct goc_runtime *rt, const struct goc_claim *claims, size_t count)
{
    struct goc_resource *resource = claims->holder.resource;
    for (size_t i = 0; i < count; i++) {
        if (resource->suspects != NULL && resource->suspects->g == claims[i].holder.g)
            continue;
        struct goc_wait_holder *suspect = cf_arena_copy(rt->query->arena, &claims[i].holder, sizeof *suspect);
        if (suspect == NULL)
            return CF_NO_MEMORY;
        suspect->next = resource->suspects;
        resource->suspects = suspect;
    }
    return CF_OK;
}

/* If there are more claims than there can be holders, only the firm ones count; if still too many, none does. */
static enum cf_status accept_claims(struct goc_runtime *rt, struct goc_waits *waits, const struct goc_claim *claims,
                                    size_t count)
{
    int64_t room = capacity(claims->holder.resource, claims->holder.duty);
    enum goc_evidence least =
        count_from(claims, count, GOC_EVIDENCE_LOCKED) <= room ? GOC_EVIDENCE_LOCKED : GOC_EVIDENCE_BETWEEN;
    int64_t holders = count_from(claims, count, least);
    if (holders == 0 || holders > room)
        return room > 0 && count <= MAX_SUSPECTS && goc_is_lock(claims->holder.resource)
                   ? add_suspects(rt, claims, count)
                   : CF_OK;
    for (size_t i = 0; i < count; i++)
        if (claims[i].holder.evidence >= least)
            CF_TRY(goc_add_holder(rt->query->arena, waits, &claims[i].holder));
    return CF_OK;
}

static enum cf_status weigh_claims(struct goc_runtime *rt, struct goc_waits *waits, struct goc_duty_reader *reader)
{
    struct goc_claims claims = { 0 };
    CF_EACH (group, &goc_stacks(rt)->groups)
        if (!(*group)->members.items[0]->system)
            CF_TRY(goc_read_duties(reader, *group, true, &claims));
    size_t kept = 0;
    CF_EACH (claim, &claims.all)
        if (is_credible(waits, claim))
            claims.all.items[kept++] = *claim;
    claims.all.len = kept;
    CF_SORT(&claims.all, compare_claims);

    for (size_t first = 0, end = 0; first < kept; first = end) {
        const struct goc_wait_holder *holder = &claims.all.items[first].holder;
        while (end < kept && claims.all.items[end].holder.resource == holder->resource &&
               claims.all.items[end].holder.duty == holder->duty)
            end++;
        CF_TRY(accept_claims(rt, waits, claims.all.items + first, end - first));
    }
    return CF_OK;
}

enum cf_status goc_infer_holders(struct goc_runtime *rt, struct goc_waits *waits)
{
    unsigned wanted = 0;
    CF_EACH (resource, &waits->resources) {
        if (goc_is_lock(*resource))
            wanted |= GOC_ACQUIRES | GOC_RELEASES;
        else if ((*resource)->kind == GOC_WAIT_GROUP)
            wanted |= GOC_GROUP_ACTIONS;
    }
    if (wanted == 0)
        return CF_OK;
    struct cf_arena scratch = { 0 };
    struct goc_duty_reader *reader;
    enum cf_status status = goc_duty_reader_open(rt, waits, wanted, &scratch, &reader);
    if (status == CF_OK) {
        status = weigh_claims(rt, waits, reader);
        goc_duty_reader_close(reader);
    }
    cf_arena_fini(&scratch);
    return status;
}
