/* What the parts of the unwinder share: where a walk stands, and moving it. */
#pragma once

#include "analyzer/runtime/stack/unwinder.h"

static inline const struct cf_arch *goc_walk_arch(const struct goc_unwinder *u)
{
    return u->process->abi->arch;
}

static inline bool goc_walk_uses_lr(const struct goc_unwinder *u)
{
    return goc_walk_arch(u)->lr_reg != CF_NO_REG;
}

static inline cf_addr goc_code_address(const struct goc_unwinder *u, cf_addr address)
{
    return u->process->code_mask != 0 ? address & u->process->code_mask : address;
}

static inline const struct goc_site *goc_go_site(const struct goc_unwinder *u, cf_addr pc)
{
    return u->rt != NULL ? goc_site_at(u->rt->program, pc) : NULL;
}

static inline bool goc_on_goroutine_stack(const struct goc_unwinder *u, cf_addr sp)
{
    return u->g != NULL && sp >= u->g->stack.start && sp <= u->g->stack.end;
}

static inline void goc_end_walk(struct goc_unwinder *u, enum cf_status status)
{
    u->at.ended = true;
    u->status = status;
}

/* Goes to a frame of which only the pc and sp are known, and what `regs` has been given. */
static inline void goc_move_to(struct goc_unwinder *u, cf_addr pc, cf_addr sp)
{
    struct goc_unwind_state *at = &u->at;
    at->pc = pc;
    at->sp = sp;
    at->lr = 0;
    at->has_regs = at->has_signal = at->exact_pc = at->faulted = at->preempted = false;
}

static inline void goc_move_to_regs(struct goc_unwinder *u, const struct cf_regs *regs)
{
    u->at.regs = *regs;
    goc_move_to(u, regs->pc, cf_regs_get(regs, goc_walk_arch(u)->sp_reg));
    u->at.lr = goc_code_address(u, cf_regs_get(regs, goc_walk_arch(u)->lr_reg));
    u->at.has_regs = u->at.exact_pc = true;
}
