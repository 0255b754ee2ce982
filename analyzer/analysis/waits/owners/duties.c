#include "analyzer/analysis/waits/owners/duties.h"

#include "analyzer/analysis/waits/owners/frame_facts.h"
#include "analyzer/analysis/waits/stages.h"
#include "analyzer/runtime/access/cpu.h"
#include "analyzer/runtime/stack/defers.h"

/* Leaving out outer frames loses evidence, but makes none wrong. */
enum {
    MAX_PLANNED_FRAMES = 4096
};

/* A frame that matters. Goroutines with the same stack have it at the same distance from their stacks' tops. */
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

struct hold {
    struct goc_claim claim;
    cf_addr addr;
    bool tentative; /* it counts only if a deferred call bears it out */
};

struct goc_duty_reader {
    struct goc_runtime *rt;
    const struct goc_waits *waits;
    struct cf_arena *arena;
    struct goc_code_reader *code;
    unsigned wanted;
    struct cf_map facts;      /* by site */
    CF_VEC(struct step) plan; /* innermost first */

    /* Of the goroutine at hand. */
    const struct goc_g *g;
    CF_VEC(struct hold) holds;
    struct goc_claims *claims;
    struct goc_defers linked; /* those of the frames not yet visited */
};

enum cf_status goc_duty_reader_open(struct goc_runtime *rt, const struct goc_waits *waits, unsigned wanted,
                                    struct cf_arena *arena, struct goc_duty_reader **out)
{
    struct goc_duty_reader *reader = CF_NEW(arena, struct goc_duty_reader, 1);
    if (reader == NULL)
        return CF_NO_MEMORY;
    *reader = (struct goc_duty_reader){ rt, waits, arena, .wanted = wanted };
    CF_TRY(goc_code_reader_open(rt, wanted, arena, &reader->code));
    *out = reader;
    return CF_OK;
}

void goc_duty_reader_close(struct goc_duty_reader *reader)
{
    goc_code_reader_close(reader->code);
}

static enum cf_status find_facts(struct goc_duty_reader *r, const struct goc_frame *frame, struct step *step)
{
    const struct goc_function *function = goc_read_function(r->code, frame->site->func.entry, false);
    uint64_t key = (uintptr_t)frame->site + frame->exact_pc;
    if (function == NULL || (step->facts = cf_map_get(&r->facts, key)) != NULL)
        return CF_OK;
    struct goc_frame_facts *facts = CF_NEW(r->arena, struct goc_frame_facts, 1);
    if (facts == NULL)
        return CF_NO_MEMORY;
    CF_TRY(goc_frame_facts_of(function, frame, r->arena, facts));
    step->facts = facts;
    return cf_map_put(r->arena, &r->facts, key, facts);
}

static enum cf_status make_plan(struct goc_duty_reader *r, const struct goc_g *g, bool thorough)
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

static bool fits(enum goc_duty duty, const struct goc_resource *resource)
{
    if (resource == NULL || resource->waiters == NULL)
        return false;
    if (duty == GOC_DUTY_UNLOCK)
        return goc_is_lock(resource);
    return resource->kind == (duty == GOC_DUTY_READ_UNLOCK ? GOC_WAIT_RWMUTEX
                              : duty == GOC_DUTY_DONE      ? GOC_WAIT_GROUP
                                                           : GOC_WAIT_CHANNEL);
}

/* Evidence for the same duty adds up to one hold. */
static enum cf_status add_hold(struct goc_duty_reader *r, struct hold hold)
{
    struct goc_wait_holder *holder = &hold.claim.holder;
    holder->g = r->g;
    holder->resource = goc_resource_at(r->waits, hold.addr);
    if (!goc_action_in((enum goc_action)holder->duty, r->wanted) || !fits(holder->duty, holder->resource))
        return CF_OK;
    CF_EACH (known, &r->holds) {
        if (known->addr != hold.addr || known->claim.holder.duty != holder->duty)
            continue;
        known->tentative &= hold.tentative;
        known->claim.acquired |= hold.claim.acquired;
        known->claim.holder.evidence = CF_MAX(known->claim.holder.evidence, holder->evidence);
        return CF_OK;
    }
    return CF_PUSH(r->arena, &r->holds, hold);
}

/* `addr` 0 stands for any lock. */
static void drop_holds(struct goc_duty_reader *r, unsigned duties, cf_addr addr)
{
    size_t kept = 0;
    CF_EACH (hold, &r->holds)
        if (!goc_action_in((enum goc_action)hold->claim.holder.duty, duties) || (addr != 0 && hold->addr != addr))
            r->holds.items[kept++] = *hold;
    r->holds.len = kept;
}

/* 0 if it is gone. */
static cf_addr evaluate(const struct goc_duty_reader *r, const struct step *step, const struct goc_recipe *recipe)
{
    cf_addr addr;
    return goc_recipe_value(r->rt, recipe, r->g->stack.end - step->cfa, step->regs, &addr) == CF_OK ? addr : 0;
}

static enum cf_status add_suspicion(struct goc_duty_reader *r, struct hold hold)
{
    struct goc_wait_holder *holder = &hold.claim.holder;
    holder->g = r->g;
    holder->resource = goc_resource_at(r->waits, hold.addr);
    holder->evidence = GOC_EVIDENCE_POSSIBLE;
    return fits(holder->duty, holder->resource) ? CF_PUSH(r->arena, &r->claims->all, hold.claim) : CF_OK;
}

static enum cf_status add_taken_locks(struct goc_duty_reader *r, const struct step *step)
{
    CF_EACH (lock, &step->facts->locks) {
        unsigned state = lock->fact.state;
        if (!lock->located || (state & (GOC_LOCK_HELD | GOC_LOCK_RETAKEN)) == 0)
            continue;
        struct hold hold = {
            .claim = { { .duty = lock->fact.duty,
                         .evidence = lock->fact.has_unlock ? GOC_EVIDENCE_BETWEEN : GOC_EVIDENCE_LOCKED,
                         .call = call_at(r->rt, lock->fact.locked_at != 0 ? lock->fact.locked_at : step->site->pc),
                         .at_lock = lock->fact.locked_at != 0 },
                       .acquired = true,
                       .shared = (state & GOC_LOCK_SHARED) != 0 },
            .addr = evaluate(r, step, &lock->where),
            .tentative = (state & ~(GOC_LOCK_HELD | GOC_LOCK_RETAKEN | GOC_LOCK_SHARED)) != 0 ||
                         (step->unwinding && step->defers),
        };
        CF_TRY(add_hold(r, hold));
        if (hold.tentative && !step->unwinding)
            CF_TRY(add_suspicion(r, hold));
    }
    return CF_OK;
}

/* A lock that the frame may have released is not held, whatever its callers or its deferred calls say. */
static void drop_released_locks(struct goc_duty_reader *r, const struct step *step)
{
    CF_EACH (lock, &step->facts->locks) {
        cf_addr addr = lock->located ? evaluate(r, step, &lock->where) : 0;
        bool returned = (lock->fact.state & GOC_LOCK_RETURNED) != 0 && addr != 0 && lock->fact.duty == GOC_DUTY_UNLOCK;
        if (returned || (lock->fact.state & GOC_LOCK_RELEASED) != 0)
            drop_holds(r, 1U << lock->fact.duty, addr);
    }
}

static enum cf_status add_deferred(struct goc_duty_reader *r, const struct step *step, cf_addr closure)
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
    CF_EACH (outcome, &function->outcomes) {
        enum goc_action action = outcome->action;
        cf_addr addr;
        cf_addr callee;
        if (!outcome->known || outcome->uncertain ||
            goc_recipe_value(r->rt, &outcome->object, 0, &regs, &addr) != CF_OK)
            continue;
        if (action == GOC_DO_UNKNOWN && (goc_recipe_value(r->rt, &outcome->callee, 0, &regs, &callee) != CF_OK ||
                                         !goc_primitive_at(r->code, callee, &action)))
            continue;
        struct goc_wait_holder holder = { .duty = (enum goc_duty)action,
                                          .evidence = GOC_EVIDENCE_DEFERRED,
                                          .call = frame };
        if ((int)action < GOC_DUTY_COUNT)
            CF_TRY(add_hold(r, (struct hold){ { holder }, addr }));
    }
    return CF_OK;
}

static enum cf_status add_frame_defers(struct goc_duty_reader *r, const struct step *step)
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
static void drop_cond_lock(struct goc_duty_reader *r)
{
    const struct goc_waiter *waiter = goc_blocked_of(r->waits, r->g)->cases;
    drop_holds(r, GOC_RELEASES,
               waiter != NULL && waiter->resource->kind == GOC_WAIT_COND ? waiter->resource->cond.lock : 0);
}

static enum cf_status visit(struct goc_duty_reader *r, const struct step *step)
{
    const struct goc_frame_facts *facts = step->facts;
    if (step->waits_on_cond)
        drop_cond_lock(r);
    if (facts != NULL && facts->opaque)
        drop_holds(r, GOC_RELEASES, 0);
    if (facts != NULL)
        CF_TRY(add_taken_locks(r, step));
    if (step->defers)
        CF_TRY(add_frame_defers(r, step));
    if (facts == NULL)
        return CF_OK;
    drop_released_locks(r, step);
    CF_EACH (ahead, &facts->ahead) {
        struct goc_wait_holder holder = { .duty = ahead->duty,
                                          .evidence = GOC_EVIDENCE_AHEAD,
                                          .call = call_at(r->rt, ahead->pc) };
        if (!step->unwinding)
            CF_TRY(add_hold(r, (struct hold){ { holder }, evaluate(r, step, &ahead->where) }));
    }
    return CF_OK;
}

static enum cf_status read_goroutine(struct goc_duty_reader *r, const struct goc_g *g, struct goc_claims *out)
{
    r->g = g;
    r->claims = out;
    r->holds.len = r->linked.all.len = 0;
    enum cf_status status = goc_linked_defers(r->rt, g, r->arena, &r->linked);
    if (status != CF_OK)
        CF_TRY(cf_damage_note(r->rt->query->damage, status, g->addr, "a goroutine's deferred calls"));
    for (size_t i = r->plan.len; i-- > 0;)
        CF_TRY(visit(r, &r->plan.items[i]));
    CF_EACH (hold, &r->holds)
        if (!hold->tentative)
            CF_TRY(CF_PUSH(r->arena, &out->all, hold->claim));
    return CF_OK;
}

static bool plan_finds_anything(const struct goc_duty_reader *r)
{
    CF_EACH (step, &r->plan)
        if (step->defers || (step->facts != NULL && step->facts->locks.len + step->facts->ahead.len > 0))
            return true;
    return false;
}

enum cf_status goc_read_duties(struct goc_duty_reader *reader, const struct goc_group *group, bool thorough,
                               struct goc_claims *out)
{
    CF_EACH (g, &group->members) {
        /* One that is on a thread has registers of its own. */
        if (g == group->members.items || (*g)->m != NULL)
            CF_TRY(make_plan(reader, *g, thorough));
        if (!plan_finds_anything(reader))
            break;
        CF_TRY(read_goroutine(reader, *g, out));
    }
    return CF_OK;
}

enum cf_status goc_add_holder(struct cf_arena *arena, struct goc_waits *waits, const struct goc_wait_holder *holder)
{
    struct goc_wait_holder *copy = CF_NEW(arena, struct goc_wait_holder, 1);
    if (copy == NULL)
        return CF_NO_MEMORY;
    struct goc_blocked *blocked = goc_blocked_of(waits, holder->g);
    *copy = *holder;
    copy->next = holder->resource->holders;
    copy->next_duty = blocked->duties;
    holder->resource->holders = blocked->duties = copy;
    return CF_OK;
}
