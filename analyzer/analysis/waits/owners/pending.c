#include "analyzer/analysis/waits/owners/pending.h"

/* All that the frames visited so far say of one release of one resource. */
struct goc_pending {
    struct goc_candidate candidate;
    bool dropped;
    const struct goc_step *taken_in; /* the outermost frame that may have taken the lock */
    const struct goc_step *noted_in; /* the innermost with any evidence */
};

static bool applies_to(enum goc_release_op release, const struct goc_resource *resource)
{
    if (resource == NULL || resource->waiters == NULL)
        return false;
    if (release == GOC_RELEASE_UNLOCK)
        return goc_is_lock(resource);
    if (release == GOC_RELEASE_READ_UNLOCK || release == GOC_RELEASE_DONE)
        return resource->kind == (release == GOC_RELEASE_DONE ? GOC_WAIT_GROUP : GOC_WAIT_RWMUTEX);
    return !goc_is_lock(resource) && resource->kind != GOC_WAIT_GROUP;
}

/* NULL if nobody waits for that release. A new one counts as dropped until it has evidence. */
static enum cf_status pending_at(struct goc_release_reader *r, enum goc_release_op release, cf_addr addr,
                                 struct goc_pending **out)
{
    struct goc_resource *resource = goc_resource_at(r->waits, addr);
    *out = NULL;
    if (!goc_action_in((enum goc_action)release, r->wanted) || !applies_to(release, resource))
        return CF_OK;
    uint32_t *slot = &r->slots[(size_t)resource->index * GOC_RELEASE_COUNT + release];
    const struct goc_wait_owner *known = *slot < r->pending.len ? &r->pending.items[*slot].candidate.owner : NULL;
    if (known == NULL || known->resource != resource || known->release != release) {
        *slot = (uint32_t)r->pending.len;
        CF_TRY(CF_PUSH(r->frames.arena, &r->pending,
                       (struct goc_pending){ { { r->g, resource, .release = release } }, .dropped = true }));
    }
    *out = &r->pending.items[*slot];
    return CF_OK;
}

static void drop(struct goc_pending *pending)
{
    const struct goc_wait_owner *owner = &pending->candidate.owner;
    *pending = (struct goc_pending){ { { owner->g, owner->resource, .release = owner->release } }, .dropped = true };
}

/* Evidence for the same release of the same resource is merged. A Lock with an Unlock ahead makes BETWEEN. */
static void add_evidence(struct goc_pending *pending, const struct goc_step *step, enum goc_evidence evidence,
                         struct goc_call call, bool at_lock)
{
    struct goc_wait_owner *owner = &pending->candidate.owner;
    if (pending->dropped || (at_lock && (!owner->at_lock || owner->evidence == GOC_EVIDENCE_POSSIBLE))) {
        owner->call = call;
        owner->at_lock = at_lock;
    }
    owner->evidence = CF_MAX(owner->evidence, evidence);
    if (owner->evidence == GOC_EVIDENCE_AHEAD && pending->candidate.acquired)
        owner->evidence = GOC_EVIDENCE_BETWEEN;
    pending->dropped = false;
    pending->noted_in = step;
}

/* The lock that the goroutine waits for, or the one that Wait has released for it; 0 if there is none. */
static cf_addr awaited_lock(const struct goc_release_reader *r, bool through_cond)
{
    const struct goc_waiter *waiter = goc_blocked_of(r->waits, r->g)->cases;
    if (waiter != NULL && waiter->resource->kind == GOC_WAIT_COND)
        return through_cond ? waiter->resource->cond.lock : 0;
    return waiter != NULL && goc_is_lock(waiter->resource) ? waiter->resource->addr : 0;
}

static cf_addr address_of(struct goc_release_reader *r, const struct goc_step *step, const struct goc_frame_lock *lock)
{
    if (lock->located)
        return goc_step_value(&r->frames, r->g, step, &lock->where);
    if (lock->fact.state == GOC_LOCK_UNTOUCHED && !lock->fact.in_call)
        return 0;
    return goc_trace_value(&r->frames, r->g, step, lock->fact.object, awaited_lock(r, false));
}

static bool is_surely_held(const struct goc_lock_fact *fact)
{
    unsigned held = GOC_LOCK_HELD | GOC_LOCK_RETAKEN;
    if (fact->unlocked == GOC_ON_ALL_PATHS)
        return (fact->state & (held | GOC_LOCK_TRIED)) != 0;
    return (fact->state & held) != 0 && (fact->state & ~(held | GOC_LOCK_HANDED_OFF)) == 0;
}

/* A frame that releases a lock without having taken it accounts for the latest lock whose address was lost. */
static bool forget_lost_lock(struct goc_release_reader *r, enum goc_release_op release)
{
    struct goc_candidates *out = r->out;
    bool found = out->lost.len > r->first_lost && out->lost.items[out->lost.len - 1].owner.release == release;
    out->lost.len -= found;
    return found;
}

static enum cf_status add_lost_lock(struct goc_release_reader *r, const struct goc_step *step,
                                    const struct goc_lock_fact *fact)
{
    if ((fact->state & GOC_LOCK_RELEASED) != 0 && !fact->has_defer && !forget_lost_lock(r, fact->release))
        r->doubted_in[fact->release] = step;
    unsigned held = GOC_LOCK_HELD | (fact->has_unlock || fact->has_defer ? GOC_LOCK_TRIED : 0);
    if ((fact->state & held) == 0 || (fact->state & GOC_LOCK_MOVED) != 0 || step->unwinding)
        return CF_OK;
    struct goc_wait_owner owner = { r->g, .release = fact->release,
                                    .evidence = is_surely_held(fact) ? GOC_EVIDENCE_LOCKED : GOC_EVIDENCE_POSSIBLE,
                                    .call = goc_program_call(r->frames.rt, fact->locked_at), .at_lock = true };
    return CF_PUSH(
        r->frames.arena, &r->out->lost,
        (struct goc_lost_lock){ owner, fact->object.offset, fact->taken_at, fact->has_unlock || fact->has_defer });
}

static void add_taken_lock(struct goc_release_reader *r, const struct goc_step *step, const struct goc_frame_lock *lock,
                           struct goc_pending *pending)
{
    const struct goc_lock_fact *fact = &lock->fact;
    bool ahead = fact->unlocked != GOC_ON_NO_PATH;
    enum goc_evidence evidence = !is_surely_held(fact) || (step->unwinding && step->defers) ? GOC_EVIDENCE_POSSIBLE
                                 : ahead                                                    ? GOC_EVIDENCE_BETWEEN
                                                                                            : GOC_EVIDENCE_LOCKED;
    bool was_dropped = pending->dropped;
    pending->candidate.acquired = true;
    pending->candidate.handed_off |= (fact->state & GOC_LOCK_HANDED_OFF) != 0 || lock->exposed;
    pending->candidate.reloaded = lock->reloaded && (was_dropped || pending->candidate.reloaded);
    pending->taken_in = pending->taken_in != NULL ? pending->taken_in : step;
    add_evidence(pending, step, evidence, goc_program_call(r->frames.rt, fact->locked_at), true);
    /* A lock that was only tried, or that a callee may have forgotten, is not held unless something will release it. */
    if (evidence == GOC_EVIDENCE_POSSIBLE &&
        (step->unwinding || ((fact->state & (GOC_LOCK_HELD | GOC_LOCK_RETAKEN)) == 0 && !ahead)))
        pending->dropped = was_dropped;
}

/* The evidence of an Unlock on some paths only. It is enough where the goroutine surely took the lock. */
static enum goc_evidence perhaps_released(const struct goc_pending *pending)
{
    return pending->candidate.owner.evidence == GOC_EVIDENCE_LOCKED ? GOC_EVIDENCE_AHEAD : GOC_EVIDENCE_POSSIBLE;
}

/* One that the frame has not taken: it is a caller's, a callee's, or another goroutine's. */
static void add_unlock_ahead(struct goc_release_reader *r, const struct goc_step *step,
                             const struct goc_lock_fact *fact, struct goc_pending *pending)
{
    bool sure = fact->unlocked == GOC_ON_ALL_PATHS;
    if (step->unwinding || fact->unlocked == GOC_ON_NO_PATH || (!sure && fact->has_lock))
        return;
    add_evidence(pending, step, sure ? GOC_EVIDENCE_AHEAD : perhaps_released(pending),
                 goc_program_call(r->frames.rt, fact->unlocked_at), false);
}

static enum cf_status add_lock(struct goc_release_reader *r, const struct goc_step *step,
                               const struct goc_frame_lock *lock)
{
    const struct goc_lock_fact *fact = &lock->fact;
    struct goc_pending *pending;
    cf_addr addr = address_of(r, step, lock);
    bool in_motion = r->g->status != GOC_STATUS_WAITING && !r->g->in_syscall && (fact->in_call || step->exact_pc);
    r->out->lock_in_motion |= in_motion && addr == 0 && (fact->in_call || fact->state != GOC_LOCK_UNTOUCHED);
    if (addr == 0 || (lock->varies && !fact->has_defer))
        return add_lost_lock(r, step, fact);
    bool taken = (fact->state & (GOC_LOCK_HELD | GOC_LOCK_RETAKEN | GOC_LOCK_TRIED)) != 0;
    if (!fact->has_lock && fact->unlocked != GOC_ON_NO_PATH)
        (void)forget_lost_lock(r, fact->release);
    CF_TRY(pending_at(r, fact->release, addr, &pending));
    if (pending == NULL)
        return CF_OK;
    pending->candidate.owner.resource->changing_hands |= in_motion;
    if (!taken)
        add_unlock_ahead(r, step, fact, pending);
    else if ((fact->state & GOC_LOCK_MOVED) == 0 || fact->unlocked == GOC_ON_ALL_PATHS)
        add_taken_lock(r, step, lock, pending);
    return CF_OK;
}

/* A lock that the frame has released is not held, whatever its callers or its deferred calls say. */
static enum cf_status drop_if_released(struct goc_release_reader *r, const struct goc_step *step,
                                       const struct goc_frame_lock *lock)
{
    const struct goc_lock_fact *fact = &lock->fact;
    struct goc_pending *pending;
    if ((fact->state & (GOC_LOCK_BALANCED | GOC_LOCK_RELEASED)) == 0 || fact->unlocked == GOC_ON_ALL_PATHS)
        return CF_OK;
    CF_TRY(pending_at(r, fact->release, address_of(r, step, lock), &pending));
    if (pending == NULL)
        return CF_OK;
    /* A caller's hold outlives this frame's own Lock and Unlock of a read lock, and of a loop's first round. */
    bool callers = pending->taken_in != NULL && pending->taken_in != step;
    if ((fact->state & GOC_LOCK_RELEASED) == 0 && callers &&
        (fact->release == GOC_RELEASE_READ_UNLOCK || (fact->state & GOC_LOCK_UNTOUCHED) != 0))
        return CF_OK;
    if ((fact->state & (GOC_LOCK_HELD | GOC_LOCK_RETAKEN | GOC_LOCK_TRIED)) != 0 ||
        (callers && (fact->state & GOC_LOCK_UNTOUCHED) != 0))
        pending->candidate.owner.evidence = GOC_EVIDENCE_POSSIBLE;
    else
        drop(pending);
    return CF_OK;
}

/* Whether a deferred Unlock is that of a lock which its frame took without keeping the address. */
static bool is_of_lost_lock(struct goc_release_reader *r, const struct goc_step *step, cf_addr addr)
{
    if (r->out->lost.len == r->first_lost || step->facts == NULL)
        return false;
    CF_EACH (lock, &step->facts->locks)
        if (lock->fact.has_lock && address_of(r, step, lock) == addr)
            return false;
    return true;
}

static enum cf_status add_deferred(struct goc_release_reader *r, const struct goc_step *step, cf_addr closure)
{
    const struct goc_site *site = step->site;
    struct goc_call frame = { .location = &site->locations[site->depth - 1], .site = site, .pc = site->pc };
    CF_TRY(goc_closure_releases_of(r->frames.rt, r->frames.code, closure, r->frames.arena, &r->deferred));
    CF_EACH (deferred, &r->deferred.all) {
        struct goc_pending *pending;
        CF_TRY(pending_at(r, deferred->release, deferred->addr, &pending));
        bool was_lost = is_of_lost_lock(r, step, deferred->addr) && forget_lost_lock(r, deferred->release);
        if (pending == NULL)
            continue;
        pending->candidate.acquired |= was_lost;
        pending->candidate.reloaded = false;
        add_evidence(pending, step, deferred->uncertain ? perhaps_released(pending) : GOC_EVIDENCE_DEFERRED, frame,
                     false);
    }
    return CF_OK;
}

static enum cf_status add_frame_defers(struct goc_release_reader *r, const struct goc_step *step)
{
    cf_addr top = r->g->stack.end;
    cf_addr closures[GOC_MAX_OPEN_DEFERS];
    for (size_t i = goc_open_coded_defers(r->frames.rt, &step->site->func, top - step->varp, closures); i-- > 0;)
        CF_TRY(add_deferred(r, step, closures[i]));
    for (; r->linked.all.len > 0 && r->linked.all.items[r->linked.all.len - 1].sp >= top - step->sp;
         r->linked.all.len--) {
        const struct goc_defer *defer = &r->linked.all.items[r->linked.all.len - 1];
        if (defer->sp == top - step->sp)
            CF_TRY(add_deferred(r, step, defer->closure));
    }
    return CF_OK;
}

/* Wait has released its Cond's lock. Which one that is can be told only while the goroutine is in a queue. */
static enum cf_status drop_cond_lock(struct goc_release_reader *r)
{
    cf_addr lock = awaited_lock(r, true);
    r->all_released |= lock == 0;
    for (enum goc_release_op release = GOC_RELEASE_UNLOCK; release <= GOC_RELEASE_READ_UNLOCK; release++) {
        struct goc_pending *pending;
        CF_TRY(pending_at(r, release, lock, &pending));
        if (pending != NULL)
            drop(pending);
    }
    return CF_OK;
}

/* A deferred Unlock can come before its Lock. */
static enum cf_status drop_if_being_taken(struct goc_release_reader *r, const struct goc_step *step,
                                          const struct goc_frame_lock *lock)
{
    struct goc_pending *pending = NULL;
    if (lock->fact.in_call && lock->fact.has_lock && lock->fact.state == GOC_LOCK_UNTOUCHED)
        CF_TRY(pending_at(r, lock->fact.release, address_of(r, step, lock), &pending));
    if (pending != NULL && !pending->candidate.acquired && pending->noted_in == step)
        drop(pending);
    return CF_OK;
}

static enum cf_status visit(struct goc_release_reader *r, const struct goc_step *planned)
{
    static const struct goc_frame_facts nothing = { 0 };
    const struct goc_frame_facts *facts;
    if (planned->waits_on_cond)
        return drop_cond_lock(r);
    CF_TRY(goc_bound_facts(&r->frames, r->g, planned, &facts));
    facts = facts != NULL ? facts : &nothing;
    if (facts->opaque)
        r->doubted_in[GOC_RELEASE_UNLOCK] = r->doubted_in[GOC_RELEASE_READ_UNLOCK] = planned;
    CF_EACH (lock, &facts->locks)
        CF_TRY(add_lock(r, planned, lock));
    if (planned->defers)
        CF_TRY(add_frame_defers(r, planned));
    CF_EACH (lock, &facts->locks) {
        CF_TRY(drop_if_released(r, planned, lock));
        CF_TRY(drop_if_being_taken(r, planned, lock));
    }
    for (size_t i = 0; i < facts->ahead.len && !planned->unwinding; i++) {
        const struct goc_frame_release *ahead = &facts->ahead.items[i];
        struct goc_pending *pending;
        CF_TRY(pending_at(r, ahead->release, goc_step_value(&r->frames, r->g, planned, &ahead->where), &pending));
        if (pending != NULL)
            add_evidence(pending, planned, GOC_EVIDENCE_AHEAD, goc_program_call(r->frames.rt, ahead->pc), false);
    }
    return CF_OK;
}

static bool has_deferring_frame(const struct goc_frames *frames)
{
    CF_EACH (step, &frames->steps)
        if (step->defers)
            return true;
    return false;
}

enum cf_status goc_read_pending(struct goc_release_reader *r, const struct goc_g *g, struct goc_candidates *out)
{
    struct goc_runtime *rt = r->frames.rt;
    r->g = g;
    r->out = out;
    r->first_lost = out->lost.len;
    r->pending.len = r->linked.all.len = 0;
    r->all_released = false;
    memset((void *)r->doubted_in, 0, sizeof r->doubted_in);
    enum cf_status status =
        has_deferring_frame(&r->frames) ? goc_linked_defers(rt, g, r->frames.arena, &r->linked) : CF_OK;
    r->frames.incomplete |= status != CF_OK;
    if (status != CF_OK)
        CF_TRY(cf_damage_note(rt->query->damage, status, g->addr, "a goroutine's deferred calls"));
    for (size_t i = r->frames.steps.len; i-- > 0;)
        if (!r->frames.steps.items[i].inert)
            CF_TRY(visit(r, &r->frames.steps.items[i]));
    CF_EACH (pending, &r->pending) {
        struct goc_wait_owner *owner = &pending->candidate.owner;
        const struct goc_step *doubt = r->doubted_in[owner->release];
        if (doubt != NULL && doubt < pending->noted_in)
            owner->evidence = GOC_EVIDENCE_POSSIBLE;
        if (r->all_released && goc_is_lock(owner->resource))
            owner->resource->changing_hands |= !pending->dropped;
        else if (!pending->dropped)
            CF_TRY(CF_PUSH(r->frames.arena, &out->all, pending->candidate));
    }
    return CF_OK;
}
