#include "analyzer/analysis/waits/owners/lost.h"

#include "analyzer/analysis/waits/owners/uses.h"

enum {
    MAX_PAIRS = 1 << 22,
    MAX_STACK_BYTES = 16 << 10 /* searched for a stale copy of the address */
};

/* From the weakest sign to the strongest. */
enum fit {
    FIT_NONE,
    FIT_OFFSET, /* its lock lies as far into its struct as the one that is waited for */
    FIT_CALL,   /* it took its lock with the very call in which the waiter stands */
    FIT_STACK,  /* besides either, a dead slot of its stack still points to that struct */
};

static bool stack_mentions(const struct goc_runtime *rt, const struct goc_g *g, cf_addr addr)
{
    cf_addr word;
    for (cf_addr at = g->sp; at < g->stack.end && at - g->sp < MAX_STACK_BYTES; at += rt->arch->word_size)
        if (cf_mem_word(rt->mem, at, &word) == CF_OK && word == addr)
            return true;
    return false;
}

static enum fit fit_of(const struct goc_runtime *rt, const struct goc_waits *waits, const struct goc_resource *lock,
                       const struct goc_lock_uses *uses, const struct goc_lost_lock *lost)
{
    enum fit fit = FIT_NONE;
    if (goc_lock_capacity(lock, lost->owner.release) == 0)
        return FIT_NONE;
    CF_EACH (use, &uses->all) {
        if (use->taken_at == lost->taken_at)
            fit = FIT_CALL;
        else if (use->object.term != GOC_TERM_ZERO && use->object.offset == lost->offset)
            fit = CF_MAX(fit, FIT_OFFSET);
    }
    if (fit == FIT_OFFSET && lost->owner.evidence == GOC_EVIDENCE_POSSIBLE)
        return fit;
    /* A waiter's stack has the address anyway. Whether it holds the same lock or its sibling cannot be told. */
    if (goc_waits_on(waits, lost->owner.g, lock))
        return CF_MIN(fit, FIT_OFFSET);
    return fit != FIT_NONE && stack_mentions(rt, lost->owner.g, lock->addr - (uint64_t)lost->offset) ? FIT_STACK : fit;
}

/* Whether `g` waits for something that one of the lock's waiters holds, which ties the two to the same objects. */
static bool is_tied_to(const struct goc_waits *waits, const struct goc_g *g, const struct goc_resource *lock)
{
    const struct goc_waiter *own = goc_blocked_of(waits, g)->cases;
    for (const struct goc_wait_owner *owner = own != NULL ? own->resource->owners : NULL; owner != NULL;
         owner = owner->next)
        if (goc_waits_on(waits, owner->g, lock))
            return true;
    const struct goc_g *writer = own != NULL ? goc_pending_writer(own->resource) : NULL;
    return writer != NULL && goc_waits_on(waits, writer, lock);
}

/* Whether `g` waits for another lock that has no owner. */
static bool waits_for_ownerless(const struct goc_waits *waits, const struct goc_g *g, const struct goc_resource *lock)
{
    const struct goc_waiter *own = goc_blocked_of(waits, g)->cases;
    return own != NULL && own->resource != lock && goc_lacks_owner(own->resource);
}

static enum cf_status match(struct goc_frames *frames, const struct goc_waits *waits, struct goc_resource *lock,
                            struct goc_lock_uses *uses, struct goc_candidates *candidates)
{
    size_t first = candidates->all.len;
    int best = 1;
    bool all_blocked = true;
    bool waiter_holds = false;
    CF_TRY(goc_find_lock_uses(frames, lock, uses));
    CF_TRY(goc_spend(frames->rt->query, candidates->lost.len));
    CF_EACH (lost, &candidates->lost) {
        all_blocked &= goc_blocked_of(waits, lost->owner.g)->parked || !lost->has_unlock;
        waiter_holds |= goc_waits_on(waits, lost->owner.g, lock);
    }
    CF_EACH (lost, &candidates->lost) {
        const struct goc_g *g = lost->owner.g;
        enum fit fit = fit_of(frames->rt, waits, lock, uses, lost);
        bool waits_itself = goc_waits_on(waits, g, lock);
        bool tied = fit != FIT_NONE && all_blocked && !waits_itself &&
                    (is_tied_to(waits, g, lock) || (waiter_holds && waits_for_ownerless(waits, g, lock)));
        /* Most locks come first in their struct, so that offset alone says nothing. */
        bool vague =
            fit == FIT_NONE || (fit == FIT_OFFSET && !tied &&
                                (lost->offset == 0 || waits_itself || lost->owner.evidence == GOC_EVIDENCE_POSSIBLE));
        int score = !vague ? 2 * (int)fit + tied
                           : lost->has_unlock && (fit != FIT_NONE || waits_itself) &&
                                 goc_lock_capacity(lock, lost->owner.release) > 0;
        if (score > best)
            candidates->all.len = first;
        best = CF_MAX(best, score);
        struct goc_candidate candidate = { lost->owner, .acquired = true, .vague = vague };
        candidate.owner.resource = lock;
        candidate.owner.evidence = GOC_EVIDENCE_POSSIBLE;
        candidate.owner.at_lock = !vague;
        bool repeats = candidates->all.len > first && candidates->all.items[candidates->all.len - 1].owner.g == g;
        if (score == best && !repeats)
            CF_TRY(CF_PUSH(frames->arena, &candidates->all, candidate));
    }
    return CF_OK;
}

enum cf_status goc_match_lost_locks(struct goc_frames *frames, const struct goc_waits *waits,
                                    struct goc_candidates *candidates)
{
    struct goc_lock_uses uses = { 0 };
    size_t pairs = 0;
    CF_EACH (resource, &waits->resources) {
        if (candidates->lost.len == 0 || !goc_lacks_owner(*resource) || (*resource)->possible_owners != NULL)
            continue;
        if ((pairs += candidates->lost.len) > MAX_PAIRS) {
            frames->incomplete = true;
            goc_note_cutoff(frames->rt->query, frames->question,
                            "too many goroutines hold locks whose addresses are lost");
            break;
        }
        CF_TRY(match(frames, waits, *resource, &uses, candidates));
    }
    return CF_OK;
}
