#include "analyzer/analysis/waits/owners/closures.h"

#include "analyzer/analysis/waits/code/primitives.h"
#include "analyzer/runtime/access/cpu.h"
#include "analyzer/runtime/sched/timers.h"

enum {
    MAX_INDIRECTIONS = 3
};

struct reading {
    struct goc_runtime *rt;
    struct goc_code_reader *code;
    struct cf_arena *arena;
    struct goc_closure_releases *out;
};

static enum cf_status add_release(const struct reading *r, enum goc_action action, cf_addr addr, bool uncertain)
{
    if ((int)action >= GOC_RELEASE_COUNT)
        return CF_OK;
    return CF_PUSH(r->arena, &r->out->all,
                   (struct goc_closure_release){ (enum goc_release_op)action, addr, uncertain });
}

static enum cf_status add_effects(const struct reading *r, const struct goc_function *function,
                                  const struct cf_regs *regs, int depth);

/* Its callee is a word of a closure, if it is a func value, and its object is the receiver, if it is a method. */
static enum cf_status add_indirect_call(const struct reading *r, const struct goc_call_effect *effect,
                                        const struct cf_regs *regs, int depth)
{
    struct goc_recipe holder = effect->callee;
    struct cf_regs passed = { 0 };
    cf_addr target;
    cf_addr value;
    if (depth == MAX_INDIRECTIONS || goc_recipe_value(r->rt, &effect->callee, 0, regs, &target) != CF_OK)
        return CF_OK;
    const struct goc_function *callee = goc_read_callee(r->code, target);
    bool has_receiver = effect->known && goc_recipe_value(r->rt, &effect->object, 0, regs, &value) == CF_OK;
    if (callee == NULL || callee->primitive != NULL)
        return callee != NULL && has_receiver ? add_release(r, callee->primitive->action, value, false) : CF_OK;
    if (has_receiver && r->rt->release.register_arguments)
        cf_regs_set(&passed, r->rt->cpu->argument_regs[0], value);
    if (holder.loads-- > 0 && goc_recipe_value(r->rt, &holder, 0, regs, &value) == CF_OK)
        cf_regs_set(&passed, r->rt->cpu->closure_reg, value);
    return add_effects(r, callee, &passed, depth + 1);
}

static enum cf_status add_effects(const struct reading *r, const struct goc_function *function,
                                  const struct cf_regs *regs, int depth)
{
    CF_EACH (effect, &function->effects) {
        cf_addr addr;
        if (effect->action == GOC_DO_UNKNOWN)
            CF_TRY(add_indirect_call(r, effect, regs, depth));
        else if (effect->known && goc_recipe_value(r->rt, &effect->object, 0, regs, &addr) == CF_OK)
            CF_TRY(add_release(r, effect->action, addr, effect->uncertain));
    }
    return CF_OK;
}

enum cf_status goc_closure_releases_of(struct goc_runtime *rt, struct goc_code_reader *code, cf_addr closure,
                                       struct cf_arena *arena, struct goc_closure_releases *out)
{
    cf_addr entry;
    struct cf_regs regs = { 0 };
    const struct goc_function *function =
        cf_mem_word(rt->mem, closure, &entry) == CF_OK ? goc_read_callee(code, entry) : NULL;
    out->all.len = 0;
    cf_regs_set(&regs, rt->cpu->closure_reg, closure);
    return function != NULL ? add_effects(&(struct reading){ rt, code, arena, out }, function, &regs, 0) : CF_OK;
}

enum cf_status goc_timer_releases(struct goc_runtime *rt, struct goc_code_reader *code, struct cf_arena *arena,
                                  struct goc_closure_releases *out)
{
    struct goc_closure_releases releases = { 0 };
    const struct goc_timers *timers = goc_timers(rt);
    CF_EACH (timer, &timers->all) {
        if (timer->kind != GOC_TIMER_FUNCTION)
            continue;
        CF_TRY(goc_closure_releases_of(rt, code, timer->argument, arena, &releases));
        CF_EACH (release, &releases.all)
            CF_TRY(CF_PUSH(arena, &out->all, *release));
    }
    return CF_OK;
}
