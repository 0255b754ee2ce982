#include "analyzer/analysis/waits/owners/frames.h"

#include "analyzer/binary/package.h"
#include "analyzer/runtime/access/cpu.h"
#include "analyzer/runtime/stack/unwind.h"

enum {
    MAX_TRACE_STEPS = 1 << 20 /* frames through which lost values are sought, in all */
};

static enum cf_status facts_at(struct goc_frames *frames, const struct goc_function *function,
                               const struct goc_step *step, const struct goc_frame_facts **out)
{
    bool registers = step->exact_pc && step->regs != NULL;
    uint64_t key = cf_hash_mix(cf_hash_mix(0, (uintptr_t)function), (uintptr_t)step->site + step->exact_pc + registers);
    *out = cf_map_get(&frames->facts, key);
    if (*out != NULL && (*out)->function == function)
        return CF_OK;
    struct goc_frame_facts *facts = CF_NEW(frames->arena, struct goc_frame_facts, 1);
    if (facts == NULL)
        return CF_NO_MEMORY;
    CF_TRY(goc_frame_facts_of(frames->rt, function, step->site->pc, step->exact_pc, registers, frames->arena, facts));
    *out = facts;
    return cf_map_put(frames->arena, &frames->facts, key, facts);
}

/* A goroutine can stand where no path leads, as in a call of morestack. That matters only if its function does. */
static enum cf_status find_facts(struct goc_frames *frames, struct goc_step *step)
{
    cf_addr entry = step->site->func.entry;
    const struct goc_function *function = goc_read_function(frames->code, entry, frames->binds);
    CF_TRY(function != NULL ? facts_at(frames, function, step, &step->facts) : CF_OK);
    if (function == NULL || !step->facts->opaque)
        return CF_OK;
    if (goc_read_function(frames->code, entry, false) == NULL) {
        step->facts = NULL;
    } else if (function->code != NULL) {
        frames->incomplete = true;
        goc_note_cutoff(frames->rt->query, frames->question, "a frame of %s stands in code that could not be followed",
                        function->func.name);
    }
    return CF_OK;
}

static bool acts_on_locks(const struct goc_function *callee)
{
    for (size_t i = 0; callee != NULL && i < callee->effects.len; i++)
        if (goc_action_in(callee->effects.items[i].action, GOC_LOCKS | GOC_UNLOCKS))
            return true;
    return callee != NULL && callee->primitive != NULL;
}

/* `callee` is the entry of the next frame inwards, or 0. It is the same for all goroutines with this stack. */
static bool needs_binding(struct goc_frames *frames, const struct goc_step *step, cf_addr callee)
{
    if (!frames->binds || step->facts == NULL)
        return false;
    CF_EACH (call, &step->facts->calls) {
        if (call->in_progress && callee != 0 ? acts_on_locks(goc_read_callee(frames->code, callee))
                                             : call->on_path || step->defers || step->facts->locks.len > 0)
            return true;
    }
    return false;
}

enum cf_status goc_plan_frames(struct goc_frames *frames, const struct goc_g *g, bool thorough)
{
    struct goc_unwinder u;
    bool unwinding = false;
    cf_addr top = g->stack.end;
    cf_addr inner = 0;
    frames->steps.len = 0;
    for (goc_unwind_goroutine(&u, frames->rt, g); goc_unwind_next(&u);) {
        const struct goc_frame *frame = &u.frame;
        const struct goc_site *site = frame->site;
        cf_addr callee = inner;
        inner = frame->on_goroutine_stack && site->func.module != NULL ? site->func.entry : 0;
        CF_TRY(goc_spend(frames->rt->query, 1));
        if (!frame->on_goroutine_stack || site->func.module == NULL || site->func.name == NULL ||
            (!thorough && goc_is_standard_location(&site->locations[site->depth - 1])))
            continue;
        unwinding |= strcmp(site->func.name, "runtime.gopanic") == 0 || strcmp(site->func.name, "runtime.Goexit") == 0;
        struct goc_step step = {
            .site = site,
            .regs = frame->regs != NULL ? cf_arena_copy(frames->arena, frame->regs, sizeof *frame->regs) : NULL,
            .sp = top - frame->sp,
            .cfa = top - frame->cfa,
            .varp = top - frame->varp,
            .exact_pc = frame->exact_pc,
            .defers =
                site->func.defer_return != 0 && site->sp_delta > 0 && !goc_is_in_package(site->func.name, "runtime"),
            .unwinding = unwinding,
            .waits_on_cond = goc_is_cond_wait(frame),
        };
        CF_TRY(find_facts(frames, &step));
        step.binds = needs_binding(frames, &step, callee);
        step.inert = step.facts != NULL && !step.facts->opaque && step.facts->locks.len + step.facts->ahead.len == 0 &&
                     !step.binds && !step.defers && !step.waits_on_cond;
        bool parks = frames->steps.len == 0 && goc_is_runtime_location(&site->locations[site->depth - 1]) &&
                     (step.facts == NULL || step.facts->locks.len + step.facts->ahead.len + step.facts->calls.len == 0);
        if ((step.facts != NULL && !parks) || step.defers || step.waits_on_cond)
            CF_TRY(CF_PUSH(frames->arena, &frames->steps, step));
    }
    frames->incomplete |= u.status != CF_OK;
    return CF_OK;
}

cf_addr goc_step_value(const struct goc_frames *frames, const struct goc_g *g, const struct goc_step *step,
                       const struct goc_recipe *recipe)
{
    cf_addr addr;
    return goc_recipe_value(frames->rt, recipe, g->stack.end - step->cfa, step->regs, &addr) == CF_OK ? addr : 0;
}

enum cf_status goc_bound_facts(struct goc_frames *frames, const struct goc_g *g, const struct goc_step *step,
                               const struct goc_frame_facts **out)
{
    *out = step->facts;
    if (!step->binds)
        return CF_OK;
    frames->bindings.all.len = 0;
    CF_EACH (call, &step->facts->calls) {
        struct goc_binding binding = { call->callee, goc_step_value(frames, g, step, &call->where) };
        if (acts_on_locks(goc_read_callee(frames->code, binding.target)))
            CF_TRY(CF_PUSH(frames->arena, &frames->bindings.all, binding));
    }
    if (frames->bindings.all.len == 0)
        return CF_OK;
    return facts_at(frames, goc_bind_function(frames->code, step->facts->function, &frames->bindings), step, out);
}

static const struct goc_cursor *seek(const struct goc_step *step)
{
    return goc_code_seek(step->facts->function->code, step->facts->block, step->facts->insn);
}

/* Whether the step after `callee` is its caller, and the code of both is known. */
static bool is_called_by_next(struct goc_frames *frames, const struct goc_step *callee)
{
    const struct goc_step *caller = callee + 1;
    return caller < frames->steps.items + frames->steps.len && caller->sp == callee->cfa && !caller->exact_pc &&
           caller->facts != NULL && !caller->facts->opaque && callee->facts != NULL && !callee->facts->opaque &&
           frames->trace_steps++ < MAX_TRACE_STEPS;
}

static cf_addr value_in(const struct goc_frames *frames, const struct goc_g *g, const struct goc_step *step,
                        struct goc_symbol symbol)
{
    struct goc_recipe recipe;
    return goc_cursor_locate(seek(step), symbol, step->exact_pc && step->regs != NULL, &recipe)
               ? goc_step_value(frames, g, step, &recipe)
               : 0;
}

static cf_addr trace_outwards(struct goc_frames *frames, const struct goc_g *g, const struct goc_step *step,
                              struct goc_symbol symbol)
{
    struct goc_recipe origin;
    cf_addr value = 0;
    while (value == 0 && is_called_by_next(frames, step) &&
           goc_code_origin(step->facts->function->code, symbol, &origin)) {
        symbol = goc_cursor_pass(seek(++step), &origin);
        value = value_in(frames, g, step, symbol);
    }
    return value;
}

/* Turns a symbol of `caller` into one of its callee, if an argument differs from it by a constant. */
static bool pass_inwards(const struct goc_runtime *rt, const struct goc_step *caller, struct goc_symbol *symbol)
{
    for (unsigned i = 0; i < CF_COUNT(rt->cpu->argument_regs); i++) {
        struct goc_recipe argument = goc_argument_recipe(rt, i);
        struct goc_symbol passed = goc_cursor_pass(seek(caller), &argument);
        if (passed.term != symbol->term)
            continue;
        struct goc_symbol received = goc_code_argument(caller[-1].facts->function->code, &argument);
        *symbol = goc_symbol_plus(received, (int64_t)((uint64_t)symbol->offset - (uint64_t)passed.offset));
        return true;
    }
    return false;
}

static cf_addr trace_inwards(struct goc_frames *frames, const struct goc_g *g, const struct goc_step *step,
                             struct goc_symbol symbol, cf_addr awaited)
{
    cf_addr value = 0;
    while (value == 0) {
        CF_EACH (lock, &step->facts->locks)
            if (awaited != 0 && step == frames->steps.items && lock->fact.in_lock &&
                lock->fact.object.term == symbol.term)
                return awaited + (uint64_t)symbol.offset - (uint64_t)lock->fact.object.offset;
        if (step == frames->steps.items || !is_called_by_next(frames, step - 1) ||
            !pass_inwards(frames->rt, step, &symbol))
            break;
        value = value_in(frames, g, --step, symbol);
    }
    return value;
}

cf_addr goc_trace_value(struct goc_frames *frames, const struct goc_g *g, const struct goc_step *step,
                        struct goc_symbol symbol, cf_addr awaited)
{
    cf_addr value = trace_inwards(frames, g, step, symbol, awaited);
    return value != 0 ? value : trace_outwards(frames, g, step, symbol);
}

struct goc_call goc_program_call(struct goc_runtime *rt, cf_addr pc)
{
    const struct goc_site *site = goc_site_at(rt->program, pc);
    if (site == NULL)
        return (struct goc_call){ 0 };
    size_t i = 0;
    while (i + 1 < site->depth && goc_is_runtime_location(&site->locations[i]))
        i++;
    return (struct goc_call){ .location = &site->locations[i], .site = site, .pc = pc };
}
