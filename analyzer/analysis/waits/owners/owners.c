#include "analyzer/analysis/waits/owners/owners.h"

#include "analyzer/analysis/waits/owners/closures.h"
#include "analyzer/analysis/waits/owners/lost.h"
#include "analyzer/extract/goroutines.h"

/* More would not help to find the real one. */
enum {
    MAX_POSSIBLE_OWNERS = 4
};

/* Where more goroutines claim a resource than can hold it, the lower ranks give way. */
enum rank {
    /* Never an owner: it is vague, or waits for what it may have handed on, as with a mutex used as a semaphore. */
    RANK_SUSPECT,
    RANK_POSSIBLE,
    RANK_WEAK,   /* it took what a pointer now leads to, or may have handed it on */
    RANK_TAKEN,  /* and shows no Unlock; or it has one ahead, and shows no Lock */
    RANK_STRONG, /* both, or a deferred release */
};

/* The candidates for one release of one resource. */
struct claims {
    struct goc_candidate *items;
    size_t len;
};

static bool waits_for_it(const struct goc_waits *waits, const struct goc_candidate *candidate)
{
    return goc_is_lock(candidate->owner.resource) && goc_waits_on(waits, candidate->owner.g, candidate->owner.resource);
}

static enum rank rank_of(const struct goc_waits *waits, const struct goc_candidate *candidate)
{
    enum goc_evidence evidence = candidate->owner.evidence;
    bool waits_itself = waits_for_it(waits, candidate);
    if (candidate->vague || (waits_itself && candidate->handed_off && evidence == GOC_EVIDENCE_LOCKED))
        return RANK_SUSPECT;
    if (evidence == GOC_EVIDENCE_POSSIBLE || (waits_itself && !candidate->acquired))
        return RANK_POSSIBLE;
    if (evidence == GOC_EVIDENCE_LOCKED && (candidate->reloaded || candidate->handed_off))
        return RANK_WEAK;
    return evidence < GOC_EVIDENCE_BETWEEN ? RANK_TAKEN : RANK_STRONG;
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

static int64_t count_from(const struct goc_waits *waits, struct claims claims, enum rank least)
{
    int64_t found = 0;
    CF_EACH (claim, &claims)
        found += rank_of(waits, claim) >= least;
    return found;
}

/* If another goroutine is going to unlock a mutex, the one that took it and has no Unlock of its own is no owner. */
static void follow_handoff(const struct goc_waits *waits, struct claims *claims)
{
    bool handed_over = false;
    size_t kept = 0;
    CF_EACH (claim, claims)
        handed_over |= claim->owner.release == GOC_RELEASE_UNLOCK && !claim->acquired && !waits_for_it(waits, claim);
    CF_EACH (claim, claims)
        if (!handed_over || !(waits_for_it(waits, claim) || claim->owner.evidence == GOC_EVIDENCE_LOCKED))
            claims->items[kept++] = *claim;
    claims->len = kept;
}

static enum cf_status add_possible_owners(struct goc_runtime *rt, struct claims claims)
{
    struct goc_resource *resource = claims.items->owner.resource;
    for (size_t i = claims.len - CF_MIN(claims.len, MAX_POSSIBLE_OWNERS); i < claims.len; i++) {
        struct goc_wait_owner *possible = cf_arena_copy(rt->query->arena, &claims.items[i].owner, sizeof *possible);
        if (possible == NULL)
            return CF_NO_MEMORY;

        possible->next = resource->possible_owners;
        resource->possible_owners = possible;
    }
    return CF_OK;
}

/* Takes the most ranks that the resource has room for. With `eliminate`, those of a lock include the possible owners.
 */
static enum cf_status accept_claims(struct goc_runtime *rt, struct goc_waits *waits, struct claims claims,
                                    bool eliminate)
{
    struct goc_resource *resource = claims.items->owner.resource;
    int64_t room = goc_lock_capacity(resource, claims.items->owner.release);
    enum rank least = eliminate && goc_is_lock(resource) && !resource->changing_hands ? RANK_POSSIBLE : RANK_WEAK;
    follow_handoff(waits, &claims);
    while (least < RANK_STRONG && count_from(waits, claims, least) > room)
        least++;
    int64_t owners = count_from(waits, claims, least);
    if (owners == 0 || owners > room)
        return room > 0 && goc_is_lock(resource) ? add_possible_owners(rt, claims) : CF_OK;
    CF_EACH (claim, &claims) {
        claim->owner.inferred = rank_of(waits, claim) < RANK_TAKEN;
        if (rank_of(waits, claim) >= least)
            CF_TRY(goc_add_owner(rt->query->arena, waits, &claim->owner));
    }
    return CF_OK;
}

static enum cf_status accept_all(struct goc_runtime *rt, struct goc_waits *waits, struct goc_candidates *candidates,
                                 bool eliminate)
{
    CF_SORT(&candidates->all, compare_candidates);
    for (size_t first = 0, end = 0; first < candidates->all.len; first = end) {
        const struct goc_wait_owner *owner = &candidates->all.items[first].owner;
        while (end < candidates->all.len && candidates->all.items[end].owner.resource == owner->resource &&
               candidates->all.items[end].owner.release == owner->release)
            end++;
        if (!owner->resource->released_by_timer)
            CF_TRY(accept_claims(rt, waits, (struct claims){ candidates->all.items + first, end - first }, eliminate));
    }
    candidates->all.len = 0;
    return CF_OK;
}

/* As after time.AfterFunc(d, mu.Unlock). */
static enum cf_status find_unlocking_timers(struct goc_frames *frames, const struct goc_waits *waits)
{
    struct goc_closure_releases releases = { 0 };
    CF_TRY(goc_timer_releases(frames->rt, frames->code, frames->arena, &releases));
    CF_EACH (release, &releases.all) {
        struct goc_resource *lock = goc_resource_at(waits, release->addr);
        if (lock != NULL && goc_is_lock(lock) && release->release == GOC_RELEASE_UNLOCK)
            lock->released_by_timer = lock->changing_hands = true;
    }
    return CF_OK;
}

static enum cf_status choose_owners(struct goc_runtime *rt, struct goc_waits *waits, struct goc_release_reader *reader)
{
    struct goc_frames *frames = goc_frames_of(reader);
    struct goc_candidates candidates = { 0 };
    CF_EACH (group, &goc_all_goroutines(rt, NULL)->groups)
        if (!(*group)->members.items[0]->system)
            CF_TRY(goc_read_releases(reader, *group, true, &candidates));
    if (!frames->binds)
        return accept_all(rt, waits, &candidates, false);

    CF_TRY(find_unlocking_timers(frames, waits));
    bool complete = !frames->incomplete && goc_code_reader_is_complete(frames->code) && !goc_goroutines(rt)->incomplete;
    CF_TRY(accept_all(rt, waits, &candidates, complete));
    CF_TRY(goc_match_lost_locks(frames, waits, &candidates));
    CF_TRY(accept_all(rt, waits, &candidates, complete && !candidates.lock_in_motion));
    waits->owners_incomplete = !complete || frames->incomplete;
    CF_EACH (resource, &waits->resources)
        (*resource)->changing_hands |= candidates.lock_in_motion && goc_lacks_owner(*resource);
    return CF_OK;
}

static enum cf_status read_owners(struct goc_runtime *rt, struct goc_waits *waits, unsigned wanted)
{
    struct cf_arena scratch = { 0 };
    struct goc_release_reader *reader;
    enum cf_status status = goc_release_reader_open(rt, waits, wanted, "lock_owner", &scratch, &reader);
    if (status == CF_OK) {
        status = choose_owners(rt, waits, reader);
        goc_release_reader_close(reader);
    }
    cf_arena_fini(&scratch);
    return status;
}

/* The quick search settles a lock whose owners all have an Unlock ahead, and are not blocked in a way that could last.
 */
static bool is_settled(const struct goc_waits *waits, const struct goc_resource *lock)
{
    int64_t missing = goc_lock_capacity(lock, GOC_RELEASE_UNLOCK) + goc_lock_capacity(lock, GOC_RELEASE_READ_UNLOCK);
    for (const struct goc_wait_owner *owner = lock->owners; owner != NULL; owner = owner->next, missing--) {
        const struct goc_waiter *own = goc_blocked_of(waits, owner->g)->cases;
        if (owner->evidence < GOC_EVIDENCE_BETWEEN ||
            (own != NULL && own->resource->kind != GOC_WAIT_SLEEP && own->resource->kind != GOC_WAIT_NETPOLL))
            return false;
    }
    return missing <= 0;
}

static void forget_lock_owners(struct goc_waits *waits)
{
    CF_EACH (resource, &waits->resources)
        if (goc_is_lock(*resource))
            (*resource)->owners = (*resource)->possible_owners = NULL;
    for (size_t i = 0; i < waits->g_count; i++) {
        for (struct goc_wait_owner **link = &waits->blocked[i].owned; *link != NULL;) {
            if (goc_is_lock((*link)->resource))
                *link = (*link)->next_owned;
            else
                link = &(*link)->next_owned;
        }
    }
}

enum cf_status goc_infer_owners(struct goc_runtime *rt, struct goc_waits *waits)
{
    unsigned wanted = 0;
    bool settled = true;
    CF_EACH (resource, &waits->resources) {
        if (goc_is_lock(*resource))
            wanted |= GOC_LOCKS | GOC_UNLOCKS;
        else if ((*resource)->kind == GOC_WAIT_GROUP)
            wanted |= GOC_GROUP_ACTIONS;
    }
    CF_TRY(wanted != 0 ? read_owners(rt, waits, wanted) : CF_OK);
    CF_EACH (resource, &waits->resources)
        settled &= !goc_is_lock(*resource) || is_settled(waits, *resource);
    if (settled)
        return CF_OK;
    forget_lock_owners(waits);
    return read_owners(rt, waits, GOC_LOCKS | GOC_UNLOCKS | GOC_SEARCH_DEEP);
}
