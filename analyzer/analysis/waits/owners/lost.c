#include "analyzer/analysis/waits/owners/lost.h"

#include "analyzer/analysis/waits/owners/uses.h"

enum {
    MAX_PAIRS = 1 << 22,
    SPARE_CANDIDATES = 8,      /* for a lock, beyond those that it has room for */
    MAX_STACK_BYTES = 16 << 10 /* searched for a stale copy of the address */
};

/* From the weakest sign to the strongest. */
enum fit {
    FIT_NONE,
    FIT_OFFSET, /* its lock lies as far into its struct as the one that is waited for */
    FIT_CALL,   /* it took its lock with the very call in which the waiter stands */
    FIT_STACK,  /* besides either, a dead slot of its stack still points to that struct */
};

struct lost_list {
    CF_VEC(const struct goc_lost_lock *) all;
};

struct matcher {
    struct goc_frames *frames;
    const struct goc_waits *waits;
    struct goc_candidates *candidates;
    struct goc_lock_uses uses; /* of the lock at hand */
    struct lost_list everyone;
    struct lost_list *on_stack; /* by resource: the holds whose stacks point to what it is part of */
    bool *has_lost;             /* by goroutine */
    bool all_blocked;
};

static enum cf_status note_lost_lock(struct matcher *m, const struct goc_lost_lock *lost)
{
    const struct goc_runtime *rt = m->frames->rt;
    const struct goc_g *g = lost->owner.g;
    m->has_lost[goc_g_index(m->waits, g)] = true;
    m->all_blocked &= goc_blocked_of(m->waits, g)->parked || !lost->has_unlock;
    CF_TRY(goc_spend(rt->query, 1));
    for (cf_addr at = g->sp; at < g->stack.end && at - g->sp < MAX_STACK_BYTES; at += rt->arch->word_size) {
        cf_addr word;
        const struct goc_resource *lock =
            cf_mem_word(rt->mem, at, &word) == CF_OK ? goc_resource_at(m->waits, word + (uint64_t)lost->offset) : NULL;
        /* A waiter's stack has the address anyway. */
        if (lock == NULL || lock->waiters == NULL || !goc_lacks_owner(lock) || goc_waits_on(m->waits, g, lock))
            continue;
        struct lost_list *list = &m->on_stack[lock->index];
        if (list->all.len == 0 || list->all.items[list->all.len - 1] != lost)
            CF_TRY(CF_PUSH(m->frames->arena, &list->all, lost));
    }
    return CF_PUSH(m->frames->arena, &m->everyone.all, lost);
}

static enum fit fit_of(const struct matcher *m, const struct goc_resource *lock, const struct goc_lost_lock *lost,
                       bool on_stack)
{
    enum fit fit = FIT_NONE;
    if (goc_lock_capacity(lock, lost->owner.release) == 0)
        return FIT_NONE;
    CF_EACH (use, &m->uses.all) {
        if (use->taken_at == lost->taken_at)
            fit = FIT_CALL;
        else if (use->object.term != GOC_TERM_ZERO && use->object.offset == lost->offset)
            fit = CF_MAX(fit, FIT_OFFSET);
    }
    if (fit == FIT_OFFSET && lost->owner.evidence == GOC_EVIDENCE_POSSIBLE)
        return fit;
    /* Whether a waiter holds the same lock or its sibling cannot be told. */
    if (goc_waits_on(m->waits, lost->owner.g, lock))
        return CF_MIN(fit, FIT_OFFSET);
    return fit != FIT_NONE && on_stack ? FIT_STACK : fit;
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

/* Adds those of `list` that fit the lock best. */
static enum cf_status match(struct matcher *m, struct goc_resource *lock, const struct lost_list *list)
{
    const struct goc_waits *waits = m->waits;
    struct goc_candidates *candidates = m->candidates;
    size_t first = candidates->all.len;
    int64_t most = goc_lock_capacity(lock, GOC_RELEASE_UNLOCK) + goc_lock_capacity(lock, GOC_RELEASE_READ_UNLOCK) +
                   SPARE_CANDIDATES;
    int best = 1;
    bool waiter_holds = false;
    CF_TRY(goc_spend(m->frames->rt->query, list->all.len));
    for (const struct goc_waiter *waiter = lock->waiters; waiter != NULL; waiter = waiter->next)
        waiter_holds |= m->has_lost[goc_g_index(waits, waiter->g)];
    CF_EACH (item, &list->all) {
        const struct goc_lost_lock *lost = *item;
        const struct goc_g *g = lost->owner.g;
        enum fit fit = fit_of(m, lock, lost, list != &m->everyone);
        bool waits_itself = goc_waits_on(waits, g, lock);
        bool tied = fit != FIT_NONE && m->all_blocked && !waits_itself &&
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
        bool repeats = candidates->all.len > first && candidates->all.items[candidates->all.len - 1].owner.g == g;
        if (score < best || repeats || (int64_t)(candidates->all.len - first) >= most)
            continue;
        struct goc_candidate candidate = { lost->owner, .acquired = true, .vague = vague };
        candidate.owner.resource = lock;
        candidate.owner.evidence = GOC_EVIDENCE_POSSIBLE;
        candidate.owner.at_lock = !vague;
        CF_TRY(CF_PUSH(m->frames->arena, &candidates->all, candidate));
    }
    return CF_OK;
}

/* No other hold can fit as well as one that its stack vouches for. */
static const struct lost_list *holds_to_try(const struct matcher *m, const struct goc_resource *lock)
{
    CF_EACH (lost, &m->on_stack[lock->index].all)
        if (fit_of(m, lock, *lost, true) == FIT_STACK)
            return &m->on_stack[lock->index];
    return &m->everyone;
}

static bool is_unclaimed(const struct goc_resource *resource)
{
    return goc_lacks_owner(resource) && resource->possible_owners == NULL;
}

static enum cf_status start(struct matcher *m)
{
    m->on_stack = CF_NEW(m->frames->arena, struct lost_list, m->waits->resources.len);
    m->has_lost = CF_NEW(m->frames->arena, bool, m->waits->g_count);
    if (m->on_stack == NULL || m->has_lost == NULL)
        return CF_NO_MEMORY;
    CF_EACH (lost, &m->candidates->lost)
        CF_TRY(note_lost_lock(m, lost));
    return CF_OK;
}

enum cf_status goc_match_lost_locks(struct goc_frames *frames, const struct goc_waits *waits,
                                    struct goc_candidates *candidates)
{
    struct matcher m = { frames, waits, candidates, .all_blocked = true };
    size_t pairs = 0;
    CF_EACH (resource, &waits->resources) {
        if (candidates->lost.len == 0 || !is_unclaimed(*resource))
            continue;
        CF_TRY(m.on_stack == NULL ? start(&m) : CF_OK);
        CF_TRY(goc_find_lock_uses(frames, *resource, &m.uses));
        const struct lost_list *list = holds_to_try(&m, *resource);
        if ((pairs += list->all.len) > MAX_PAIRS) {
            frames->incomplete = true;
            goc_note_cutoff(frames->rt->query, frames->question,
                            "too many goroutines hold locks whose addresses are lost");
            break;
        }
        CF_TRY(match(&m, *resource, list));
    }
    return CF_OK;
}
