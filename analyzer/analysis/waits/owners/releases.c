#include "analyzer/analysis/waits/owners/releases.h"

#include "analyzer/analysis/waits/code/events.h"
#include "analyzer/analysis/waits/code/frame_facts.h"
#include "analyzer/runtime/access/cpu.h"
#include "analyzer/runtime/stack/defers.h"

/* The outermost frames are the ones left out. That can miss an owner, but cannot invent one. */
enum {
    MAX_PLANNED_FRAMES = 4096
};

/*
 * A frame that locks, defers or releases something. Its addresses are offsets from the top of the stack, so one plan of
 * such steps serves all goroutines with the same stack.
 */
struct step {
    const struct goc_site *site;
    const struct goc_frame_facts *facts; /* NULL if its code does nothing of interest */
    const struct cf_regs *regs;
    uint64_t sp;
    uint64_t cfa;
    uint64_t varp;
    bool defers;
    bool unwinding; /* a panic or Goexit runs its deferred calls */
    bool waits_on_cond;
};

struct pending {
    struct goc_candidate candidate;
    cf_addr addr;
    bool tentative; /* it counts only if a deferred call confirms it */
};

struct goc_release_reader {
    struct goc_runtime *rt;
    const struct goc_waits *waits;
    struct cf_arena *arena;
    struct goc_code_reader *code;
    unsigned wanted;
    const char *question;
    struct cf_map facts;      /* by site */
    CF_VEC(struct step) plan; /* innermost first */

    /* Of the goroutine at hand. */
    const struct goc_g *g;
    CF_VEC(struct pending) pending;
    struct goc_candidates *candidates;
    struct goc_defers linked; /* those of the frames not yet visited */
};

enum cf_status goc_release_reader_open(struct goc_runtime *rt, const struct goc_waits *waits, unsigned wanted,
                                       const char *question, struct cf_arena *arena, struct goc_release_reader **out)
{
    struct goc_release_reader *reader = CF_NEW(arena, struct goc_release_reader, 1);
    if (reader == NULL)
        return CF_NO_MEMORY;
    *reader = (struct goc_release_reader){ rt, waits, arena, .wanted = wanted, .question = question };
    CF_TRY(goc_code_reader_open(rt, wanted, question, arena, &reader->code));
    *out = reader;
    return CF_OK;
}

void goc_release_reader_close(struct goc_release_reader *reader)
{
    goc_code_reader_close(reader->code);
}

static enum cf_status find_facts(struct goc_release_reader *r, const struct goc_frame *frame, struct step *step)
{
    const struct goc_function *function = goc_read_function(r->code, frame->site->func.entry, false);
    uint64_t key = (uintptr_t)frame->site + frame->exact_pc;
    if (function == NULL || (step->facts = cf_map_get(&r->facts, key)) != NULL)
        return CF_OK;
    struct goc_frame_facts *facts = CF_NEW(r->arena, struct goc_frame_facts, 1);
    if (facts == NULL)
        return CF_NO_MEMORY;
    CF_TRY(goc_frame_facts_of(function, frame, r->arena, facts));
    if (facts->opaque && function->code != NULL)
        goc_note_cutoff(r->rt->query, r->question, "a frame of %s stands in code that could not be followed",
                        function->func.name);
    step->facts = facts;
    return cf_map_put(r->arena, &r->facts, key, facts);
}

static enum cf_status make_plan(struct goc_release_reader *r, const struct goc_g *g, bool thorough)
{
    struct goc_unwinder u;
    bool unwinding = false;
    cf_addr top = g->stack.end;
    r->plan.len = 0;
    for (goc_unwind_goroutine(&u, r->rt, g); r->plan.len < MAX_PLANNED_FRAMES && goc_unwind_next(&u);) {
        const struct goc_frame *frame = &u.frame;
        const struct goc_site *site = frame->site;
        if (!frame->on_goroutine_stack || site->func.module == NULL || site->func.name == NULL ||
            (!thorough && goc_is_standard_location(&site->locations[site->depth - 1])))
            continue;
        unwinding |= strcmp(site->func.name, "runtime.gopanic") == 0 || strcmp(site->func.name, "runtime.Goexit") == 0;
        struct step step = {
            .site = site,
            .regs = frame->regs != NULL ? cf_arena_copy(r->arena, frame->regs, sizeof *frame->regs) : NULL,
            .sp = top - frame->sp,
            .cfa = top - frame->cfa,
            .varp = top - frame->varp,
            .defers = site->func.defer_return != 0 && site->sp_delta > 0 && !cf_has_prefix(site->func.name, "runtime."),
            .unwinding = unwinding,
            .waits_on_cond = goc_is_cond_wait(frame),
        };
        CF_TRY(find_facts(r, frame, &step));
        if (step.facts != NULL || step.defers || step.waits_on_cond)
            CF_TRY(CF_PUSH(r->arena, &r->plan, step));
    }
    if (r->plan.len == MAX_PLANNED_FRAMES && goc_unwind_next(&u))
        goc_note_cutoff(r->rt->query, r->question,
                        "only the innermost %d frames that lock or defer were read of a stack", MAX_PLANNED_FRAMES);
    return CF_OK;
}

/* The program's own call at `pc`, not the inlined Lock. */
static struct goc_call call_at(struct goc_runtime *rt, cf_addr pc)
{
    const struct goc_site *site = goc_site_at(rt->program, pc);
    if (site == NULL)
        return (struct goc_call){ 0 };
    size_t i = 0;
    while (i + 1 < site->depth && goc_is_runtime_location(&site->locations[i]))
        i++;
    return (struct goc_call){ .location = &site->locations[i], .site = site, .pc = pc };
}

static bool applies_to(enum goc_release_op release, const struct goc_resource *resource)
{
    if (resource == NULL || resource->waiters == NULL)
        return false;
    if (release == GOC_RELEASE_UNLOCK)
        return goc_is_lock(resource);
    return resource->kind == (release == GOC_RELEASE_READ_UNLOCK ? GOC_WAIT_RWMUTEX
                              : release == GOC_RELEASE_DONE      ? GOC_WAIT_GROUP
                                                                 : GOC_WAIT_CHANNEL);
}

/* Evidence for the same release of the same resource is merged. */
static enum cf_status add_pending(struct goc_release_reader *r, struct pending pending)
{
    struct goc_wait_owner *owner = &pending.candidate.owner;
    owner->g = r->g;
    owner->resource = goc_resource_at(r->waits, pending.addr);
    if (!goc_action_in((enum goc_action)owner->release, r->wanted) || !applies_to(owner->release, owner->resource))
        return CF_OK;
    CF_EACH (known, &r->pending) {
        if (known->addr != pending.addr || known->candidate.owner.release != owner->release)
            continue;
        known->tentative &= pending.tentative;
        known->candidate.acquired |= pending.candidate.acquired;
        known->candidate.owner.evidence = CF_MAX(known->candidate.owner.evidence, owner->evidence);
        return CF_OK;
    }
    return CF_PUSH(r->arena, &r->pending, pending);
}

/* `addr` 0 stands for any lock. */
static void drop_pending(struct goc_release_reader *r, unsigned releases, cf_addr addr)
{
    size_t kept = 0;
    CF_EACH (pending, &r->pending)
        if (!goc_action_in((enum goc_action)pending->candidate.owner.release, releases) ||
            (addr != 0 && pending->addr != addr))
            r->pending.items[kept++] = *pending;
    r->pending.len = kept;
}

/* 0 if the frame no longer has the value. */
static cf_addr evaluate(const struct goc_release_reader *r, const struct step *step, const struct goc_recipe *recipe)
{
    cf_addr addr;
    return goc_recipe_value(r->rt, recipe, r->g->stack.end - step->cfa, step->regs, &addr) == CF_OK ? addr : 0;
}

static enum cf_status add_possible_owner(struct goc_release_reader *r, struct pending pending)
{
    struct goc_wait_owner *owner = &pending.candidate.owner;
    owner->g = r->g;
    owner->resource = goc_resource_at(r->waits, pending.addr);
    owner->evidence = GOC_EVIDENCE_POSSIBLE;
    return applies_to(owner->release, owner->resource) ? CF_PUSH(r->arena, &r->candidates->all, pending.candidate)
                                                       : CF_OK;
}

static enum cf_status add_taken_locks(struct goc_release_reader *r, const struct step *step)
{
    CF_EACH (lock, &step->facts->locks) {
        unsigned state = lock->fact.state;
        if (!lock->located || (state & (GOC_LOCK_HELD | GOC_LOCK_RETAKEN)) == 0)
            continue;
        struct pending pending = {
            .candidate = { { .release = lock->fact.release,
                             .evidence = lock->fact.has_unlock ? GOC_EVIDENCE_BETWEEN : GOC_EVIDENCE_LOCKED,
                             .call = call_at(r->rt, lock->fact.locked_at != 0 ? lock->fact.locked_at : step->site->pc),
                             .at_lock = lock->fact.locked_at != 0 },
                           .acquired = true,
                           .handed_off = (state & GOC_LOCK_HANDED_OFF) != 0 },
            .addr = evaluate(r, step, &lock->where),
            .tentative = (state & ~(GOC_LOCK_HELD | GOC_LOCK_RETAKEN | GOC_LOCK_HANDED_OFF)) != 0 ||
                         (step->unwinding && step->defers),
        };
        CF_TRY(add_pending(r, pending));
        if (pending.tentative && !step->unwinding)
            CF_TRY(add_possible_owner(r, pending));
    }
    return CF_OK;
}

/* A lock that the frame may have released is not held, whatever its callers or its deferred calls say. */
static void drop_released_locks(struct goc_release_reader *r, const struct step *step)
{
    CF_EACH (lock, &step->facts->locks) {
        cf_addr addr = lock->located ? evaluate(r, step, &lock->where) : 0;
        bool returned =
            (lock->fact.state & GOC_LOCK_BALANCED) != 0 && addr != 0 && lock->fact.release == GOC_RELEASE_UNLOCK;
        if (returned || (lock->fact.state & GOC_LOCK_RELEASED) != 0)
            drop_pending(r, 1U << lock->fact.release, addr);
    }
}

static enum cf_status add_deferred(struct goc_release_reader *r, const struct step *step, cf_addr closure)
{
    cf_addr code;
    const struct goc_function *function =
        cf_mem_word(r->rt->mem, closure, &code) == CF_OK ? goc_read_function(r->code, code, true) : NULL;
    if (function == NULL)
        return CF_OK;
    struct cf_regs regs = { 0 };
    cf_regs_set(&regs, r->rt->cpu->closure_reg, closure);
    const struct goc_site *site = step->site;
    struct goc_call frame = { .location = &site->locations[site->depth - 1], .site = site, .pc = site->pc };
    CF_EACH (effect, &function->effects) {
        enum goc_action action = effect->action;
        cf_addr addr;
        cf_addr callee;
        if (!effect->known || effect->uncertain || goc_recipe_value(r->rt, &effect->object, 0, &regs, &addr) != CF_OK)
            continue;
        if (action == GOC_DO_UNKNOWN && (goc_recipe_value(r->rt, &effect->callee, 0, &regs, &callee) != CF_OK ||
                                         !goc_primitive_at(r->code, callee, &action)))
            continue;
        struct goc_wait_owner owner = { .release = (enum goc_release_op)action,
                                        .evidence = GOC_EVIDENCE_DEFERRED,
                                        .call = frame };
        if ((int)action < GOC_RELEASE_COUNT)
            CF_TRY(add_pending(r, (struct pending){ { owner }, addr }));
    }
    return CF_OK;
}

static enum cf_status add_frame_defers(struct goc_release_reader *r, const struct step *step)
{
    cf_addr top = r->g->stack.end;
    cf_addr closures[GOC_MAX_OPEN_DEFERS];
    for (size_t i = goc_open_coded_defers(r->rt, &step->site->func, top - step->varp, closures); i-- > 0;)
        CF_TRY(add_deferred(r, step, closures[i]));
    for (; r->linked.all.len > 0 && r->linked.all.items[r->linked.all.len - 1].sp >= top - step->sp;
         r->linked.all.len--) {
        const struct goc_defer *defer = &r->linked.all.items[r->linked.all.len - 1];
        if (defer->sp == top - step->sp)
            CF_TRY(add_deferred(r, step, defer->closure));
    }
    return CF_OK;
}

/* Wait has released its Cond's lock. Which one that is can be told only while the goroutine is in the Cond's queue. */
static void drop_cond_lock(struct goc_release_reader *r)
{
    const struct goc_waiter *waiter = goc_blocked_of(r->waits, r->g)->cases;
    drop_pending(r, GOC_UNLOCKS,
                 waiter != NULL && waiter->resource->kind == GOC_WAIT_COND ? waiter->resource->cond.lock : 0);
}

static enum cf_status visit(struct goc_release_reader *r, const struct step *step)
{
    const struct goc_frame_facts *facts = step->facts;
    if (step->waits_on_cond)
        drop_cond_lock(r);
    if (facts != NULL && facts->opaque)
        drop_pending(r, GOC_UNLOCKS, 0);
    if (facts != NULL)
        CF_TRY(add_taken_locks(r, step));
    if (step->defers)
        CF_TRY(add_frame_defers(r, step));
    if (facts == NULL)
        return CF_OK;
    drop_released_locks(r, step);
    CF_EACH (ahead, &facts->ahead) {
        struct goc_wait_owner owner = { .release = ahead->release,
                                        .evidence = GOC_EVIDENCE_AHEAD,
                                        .call = call_at(r->rt, ahead->pc) };
        if (!step->unwinding)
            CF_TRY(add_pending(r, (struct pending){ { owner }, evaluate(r, step, &ahead->where) }));
    }
    return CF_OK;
}

static enum cf_status read_goroutine(struct goc_release_reader *r, const struct goc_g *g, struct goc_candidates *out)
{
    r->g = g;
    r->candidates = out;
    r->pending.len = r->linked.all.len = 0;
    enum cf_status status = goc_linked_defers(r->rt, g, r->arena, &r->linked);
    if (status != CF_OK)
        CF_TRY(cf_damage_note(r->rt->query->damage, status, g->addr, "a goroutine's deferred calls"));
    for (size_t i = r->plan.len; i-- > 0;)
        CF_TRY(visit(r, &r->plan.items[i]));
    CF_EACH (pending, &r->pending)
        if (!pending->tentative)
            CF_TRY(CF_PUSH(r->arena, &out->all, pending->candidate));
    return CF_OK;
}

static bool plan_finds_anything(const struct goc_release_reader *r)
{
    CF_EACH (step, &r->plan)
        if (step->defers || (step->facts != NULL && step->facts->locks.len + step->facts->ahead.len > 0))
            return true;
    return false;
}

enum cf_status goc_read_releases(struct goc_release_reader *reader, const struct goc_stack_group *group, bool thorough,
                                 struct goc_candidates *out)
{
    CF_EACH (g, &group->members) {
        /* The first goroutine's plan serves the rest, except those on a thread, whose registers differ. */
        if (g == group->members.items || (*g)->g->m != NULL)
            CF_TRY(make_plan(reader, (*g)->g, thorough));
        if (!plan_finds_anything(reader))
            break;
        CF_TRY(goc_spend(reader->rt->query, reader->plan.len));
        CF_TRY(read_goroutine(reader, (*g)->g, out));
    }
    return CF_OK;
}
