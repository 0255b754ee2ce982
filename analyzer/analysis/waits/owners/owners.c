#include "analyzer/analysis/waits/owners/owners.h"

#include "analyzer/analysis/waits/owners/releases.h"
#include "analyzer/extract/goroutines.h"

/* A longer list of possible owners would not help to find the real one, so none is given then. */
enum {
    MAX_POSSIBLE_OWNERS = 4
};

/* How many goroutines can have that release pending at once. */
static int64_t capacity(const struct goc_resource *resource, enum goc_release_op release)
{
    if (resource->kind == GOC_WAIT_GROUP)
        return resource->group.counter;
    if (resource->kind != GOC_WAIT_RWMUTEX)
        return resource->mutex.locked;
    return release == GOC_RELEASE_UNLOCK ? resource->rwmutex.write_locked : resource->rwmutex.active_readers;
}

/*
 * That a goroutine holds what it waits for needs more proof: its Unlock may be deferred ahead of its Lock, or it may
 * use the mutex as a semaphore which another goroutine releases.
 */
static bool is_credible(const struct goc_waits *waits, const struct goc_candidate *candidate)
{
    const struct goc_wait_owner *owner = &candidate->owner;
    const struct goc_waiter *waiter = goc_blocked_of(waits, owner->g)->cases;
    if (waiter == NULL || waiter->resource != owner->resource || owner->release == GOC_RELEASE_DONE)
        return true;
    return candidate->acquired && !(candidate->handed_off && owner->evidence == GOC_EVIDENCE_LOCKED);
}

/* By resource and release, then by falling id: each owner is linked in front, so the lists end up by rising id. */
static int compare_candidates(const void *a, const void *b)
{
    const struct goc_wait_owner *left = &((const struct goc_candidate *)a)->owner;
    const struct goc_wait_owner *right = &((const struct goc_candidate *)b)->owner;
    if (left->resource != right->resource)
        return CF_ORDER(left->resource->index, right->resource->index);
    if (left->release != right->release)
        return CF_ORDER(left->release, right->release);
    return CF_ORDER(right->g->id, left->g->id);
}

static int64_t count_from(const struct goc_candidate *candidates, size_t count, enum goc_evidence least)
{
    int64_t found = 0;
    for (size_t i = 0; i < count; i++)
        found += candidates[i].owner.evidence >= least;
    return found;
}

static enum cf_status add_possible_owners(struct goc_runtime *rt, const struct goc_candidate *candidates, size_t count)
{
    struct goc_resource *resource = candidates->owner.resource;
    for (size_t i = 0; i < count; i++) {
        if (resource->possible_owners != NULL && resource->possible_owners->g == candidates[i].owner.g)
            continue;
        struct goc_wait_owner *possible = cf_arena_copy(rt->query->arena, &candidates[i].owner, sizeof *possible);
        if (possible == NULL)
            return CF_NO_MEMORY;
        possible->next = resource->possible_owners;
        resource->possible_owners = possible;
    }
    return CF_OK;
}

/* If there are more candidates than there can be owners, only strong evidence counts; if still too many, none does. */
static enum cf_status accept_candidates(struct goc_runtime *rt, struct goc_waits *waits,
                                        const struct goc_candidate *candidates, size_t count)
{
    int64_t room = capacity(candidates->owner.resource, candidates->owner.release);
    enum goc_evidence least =
        count_from(candidates, count, GOC_EVIDENCE_LOCKED) <= room ? GOC_EVIDENCE_LOCKED : GOC_EVIDENCE_BETWEEN;
    int64_t owners = count_from(candidates, count, least);
    if (owners == 0 || owners > room)
        return room > 0 && count <= MAX_POSSIBLE_OWNERS && goc_is_lock(candidates->owner.resource)
                   ? add_possible_owners(rt, candidates, count)
                   : CF_OK;
    for (size_t i = 0; i < count; i++)
        if (candidates[i].owner.evidence >= least)
            CF_TRY(goc_add_owner(rt->query->arena, waits, &candidates[i].owner));
    return CF_OK;
}

static enum cf_status choose_owners(struct goc_runtime *rt, struct goc_waits *waits, struct goc_release_reader *reader)
{
    struct goc_candidates candidates = { 0 };
    CF_EACH (group, &goc_all_goroutines(rt, NULL)->groups)
        if (!(*group)->members.items[0]->system)
            CF_TRY(goc_read_releases(reader, *group, true, &candidates));
    size_t kept = 0;
    CF_EACH (candidate, &candidates.all)
        if (is_credible(waits, candidate))
            candidates.all.items[kept++] = *candidate;
    candidates.all.len = kept;
    CF_SORT(&candidates.all, compare_candidates);

    for (size_t first = 0, end = 0; first < kept; first = end) {
        const struct goc_wait_owner *owner = &candidates.all.items[first].owner;
        while (end < kept && candidates.all.items[end].owner.resource == owner->resource &&
               candidates.all.items[end].owner.release == owner->release)
            end++;
        CF_TRY(accept_candidates(rt, waits, candidates.all.items + first, end - first));
    }
    return CF_OK;
}

/* The code reader skips most callees of callees by their names, so it may have missed the Lock of such a lock. */
static void note_unknown_owners(struct goc_query *query, const struct goc_waits *waits)
{
    CF_EACH (resource, &waits->resources) {
        bool locked = goc_is_lock(*resource) &&
                      (capacity(*resource, GOC_RELEASE_UNLOCK) > 0 || capacity(*resource, GOC_RELEASE_READ_UNLOCK) > 0);
        if (locked && (*resource)->owners == NULL) {
            goc_note_cutoff(
                query, "lock_owner",
                "a lock has no known owner, and nested helpers are followed only if \"lock\" is in their names");
            return;
        }
    }
}

enum cf_status goc_infer_owners(struct goc_runtime *rt, struct goc_waits *waits)
{
    unsigned wanted = 0;
    CF_EACH (resource, &waits->resources) {
        if (goc_is_lock(*resource))
            wanted |= GOC_LOCKS | GOC_UNLOCKS;
        else if ((*resource)->kind == GOC_WAIT_GROUP)
            wanted |= GOC_GROUP_ACTIONS;
    }
    if (wanted == 0)
        return CF_OK;
    struct cf_arena scratch = { 0 };
    struct goc_release_reader *reader;
    enum cf_status status = goc_release_reader_open(rt, waits, wanted, "lock_owner", &scratch, &reader);
    if (status == CF_OK) {
        status = choose_owners(rt, waits, reader);
        goc_release_reader_close(reader);
        note_unknown_owners(rt->query, waits);
    }
    cf_arena_fini(&scratch);
    return status;
}
