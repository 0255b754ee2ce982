#include "analyzer/runtime/stack/unwind.h"

#include "analyzer/runtime/access/cpu.h"
#include "analyzer/runtime/access/value.h"
#include "analyzer/runtime/stack/crossings.h"
#include "corefile/base/limits.h"

enum {
    FRAMES_PER_BATCH = 1024 /* for the budget; most stacks are shorter, and their callers pay per goroutine */
};

/* Go keeps no register across a call but the frame pointer, which C frames further out may need. */
static void restore_frame_pointer(struct goc_unwinder *u, int32_t sp_delta)
{
    const struct cf_arch *arch = goc_walk_arch(u);
    struct cf_regs *regs = &u->at.regs;
    bool known = cf_regs_has(regs, arch->fp_reg);
    cf_addr fp = cf_regs_get(regs, arch->fp_reg);
    regs->known = 0;
    if (!u->rt->cpu->saves_frame_pointer)
        return;
    if (sp_delta > 0) {
        cf_addr slot = goc_walk_uses_lr(u) ? u->frame.sp - arch->word_size : u->frame.cfa - 2 * arch->word_size;
        known = cf_mem_word(u->process->mem, slot, &fp) == CF_OK;
    }
    if (known)
        cf_regs_set(regs, arch->fp_reg, fp);
}

static enum cf_status read_return_address(const struct goc_unwinder *u, int32_t sp_delta, cf_addr *out)
{
    if (goc_walk_uses_lr(u) && sp_delta == 0 && u->at.lr != 0) {
        *out = u->at.lr;
        return CF_OK;
    }
    return cf_mem_word(u->process->mem, goc_return_slot(goc_walk_arch(u), &u->frame), out);
}

/* A call to a nil function traps at address 0; sigpanic then takes the callee's place. */
static bool trapped_in_caller(const struct goc_unwinder *u)
{
    uint64_t trap_pc;
    if (goc_walk_uses_lr(u) || !u->frame.on_goroutine_stack || u->at.passed_sigpanic ||
        goc_read_uint(goc_field(goc_struct_at(u->rt, "runtime.g", u->g->addr), "sigpc"), &trap_pc) != CF_OK)
        return true;
    return goc_go_site(u, trap_pc) != NULL || trap_pc == u->at.pc;
}

/* A signal handler made the frame just left look called. With a link register, it pushed that first. */
static void leave_injected_call(struct goc_unwinder *u, enum goc_frame_role role)
{
    struct goc_unwind_state *at = &u->at;
    at->faulted = role == GOC_ROLE_SIGPANIC;
    at->preempted = role == GOC_ROLE_PREEMPT;
    at->exact_pc = !at->faulted || trapped_in_caller(u);
    at->passed_sigpanic |= at->faulted;
    if (!goc_walk_uses_lr(u))
        return;
    enum cf_status status = cf_mem_word(u->process->mem, at->sp, &at->lr);
    at->sp += cf_align_up(u->rt->cpu->min_frame_size, u->rt->cpu->stack_align);
    if (status != CF_OK) {
        goc_end_walk(u, status);
    } else if (u->frame.on_goroutine_stack && goc_go_site(u, at->pc) == NULL) {
        at->pc = at->lr;
        at->lr = 0;
        at->exact_pc = false;
    }
}

/* Only syscall.rawVforkSyscall has its stack pointer above its return address, which it has popped into a register. */
static void leave_vfork(struct goc_unwinder *u, int32_t sp_delta)
{
    struct goc_frame *frame = &u->frame;
    int reg = u->rt->cpu->vfork_return_reg;
    if (reg == 0 || sp_delta != -(int32_t)goc_walk_arch(u)->word_size || !u->at.has_regs ||
        !cf_regs_has(&u->at.regs, reg)) {
        goc_end_walk(u, CF_INVALID);
        return;
    }
    frame->varp = frame->cfa = frame->argp = frame->sp;
    goc_move_to(u, cf_regs_get(&u->at.regs, reg), frame->sp);
    restore_frame_pointer(u, 0);
}

static void step_go(struct goc_unwinder *u)
{
    struct goc_frame *frame = &u->frame;
    const struct goc_cpu *cpu = u->rt->cpu;
    size_t word = goc_walk_arch(u)->word_size;
    int32_t sp_delta = frame->exact_pc ? frame->site->sp_delta : frame->site->return_sp_delta;
    if (sp_delta < 0) {
        leave_vfork(u, sp_delta);
        return;
    }
    frame->varp = frame->sp + (cf_addr)sp_delta;
    frame->cfa = frame->varp + (goc_walk_uses_lr(u) ? 0 : word);
    frame->argp = frame->cfa + cpu->min_frame_size;
    if (sp_delta > 0 && cpu->saves_frame_pointer)
        frame->varp -= word;

    enum goc_frame_role role = frame->site->role;
    uint8_t flags = frame->site->func.flags;
    if (role == GOC_ROLE_SIGNAL_ENTRY) {
        goc_cross_signal_frame(u,
                               frame->sp + (cf_addr)sp_delta + (sp_delta > (int32_t)word ? cpu->sigtramp_pushes : 0));
        return;
    }
    if ((flags & GOC_FUNC_TOP_FRAME) != 0) {
        goc_end_walk(u, CF_OK);
        return;
    }
    if ((flags & GOC_FUNC_WRITES_SP) != 0 && !frame->on_goroutine_stack && role != GOC_ROLE_CALLBACK) {
        goc_leave_switching_frame(u, role);
        return;
    }

    cf_addr pc;
    enum cf_status status = read_return_address(u, sp_delta, &pc);
    if (status == CF_OK && frame->cfa == frame->sp && u->at.lr == 0)
        status = CF_INVALID;
    if (status == CF_OK && frame->on_goroutine_stack && !goc_on_goroutine_stack(u, frame->cfa))
        status = CF_INVALID;
    if (status != CF_OK) {
        goc_skip_unreadable(u, status);
        return;
    }
    if (!frame->on_goroutine_stack)
        restore_frame_pointer(u, sp_delta);
    goc_move_to(u, pc, frame->cfa);
    u->at.passed_fatal_panic |= role == GOC_ROLE_FATAL_PANIC;
    if (role == GOC_ROLE_SIGPANIC || role == GOC_ROLE_PREEMPT)
        leave_injected_call(u, role);
    else if (role == GOC_ROLE_CALLBACK && frame->on_goroutine_stack)
        goc_enter_callback_caller(u, sp_delta);
}

static void step_native(struct goc_unwinder *u)
{
    const struct cf_arch *arch = goc_walk_arch(u);
    struct goc_unwind_state *at = &u->at;
    if (!at->exact_pc && goc_native_is_sigreturn(u->native, at->pc)) {
        goc_cross_signal_frame(u, at->sp - (goc_walk_uses_lr(u) ? 0 : arch->word_size));
        return;
    }
    struct cf_regs regs = at->regs;
    regs.pc = at->pc;
    cf_regs_set(&regs, arch->sp_reg, at->sp);
    if (at->lr != 0)
        cf_regs_set(&regs, arch->lr_reg, at->lr);
    enum cf_status status = goc_native_step(u->native, at->exact_pc, &regs);
    cf_addr sp = cf_regs_get(&regs, arch->sp_reg);
    if (status == CF_OK && (sp > at->sp || (sp == at->sp && at->exact_pc))) {
        u->frame.cfa = sp;
        at->regs = regs;
        goc_move_to(u, goc_code_address(u, regs.pc), sp);
    } else if (status == CF_NOT_FOUND && at->resume_sp == 0) {
        goc_end_walk(u, CF_OK);
    } else {
        goc_leave_foreign_code(u, status == CF_OK ? CF_INVALID : status);
    }
}

bool goc_unwind_next(struct goc_unwinder *u)
{
    struct goc_unwind_state *at = &u->at;
    if (!at->ended && ++u->count > CF_MAX_FRAMES)
        goc_end_walk(u, CF_LIMIT);
    if (!at->ended && u->count % FRAMES_PER_BATCH == 0 && u->rt != NULL &&
        goc_spend(u->rt->query, FRAMES_PER_BATCH) != CF_OK)
        goc_end_walk(u, goc_query_status(u->rt->query));
    if (at->ended)
        return false;

    cf_addr lookup = at->exact_pc ? at->pc : at->pc - 1;
    const struct goc_site *site = goc_go_site(u, lookup);
    bool in_go = site != NULL;
    bool on_stack = goc_on_goroutine_stack(u, at->sp);
    /* C never runs on a goroutine's stack, so a return address there that is not in Go code means damage. */
    if (!in_go && (at->has_regs || (!on_stack && at->pc != 0)))
        site = goc_native_site(u->native, lookup);
    if (site == NULL) {
        goc_end_walk(u, CF_INVALID);
        return false;
    }
    u->frame = (struct goc_frame){
        .site = site,
        .pc = at->pc,
        .sp = at->sp,
        .exact_pc = at->exact_pc,
        .faulted = at->faulted,
        .preempted = at->preempted,
        .on_goroutine_stack = on_stack && in_go,
    };
    if (at->has_regs) {
        u->frame_regs = at->regs;
        u->frame.regs = &u->frame_regs;
    }
    if (at->has_signal) {
        u->frame_signal = at->signal;
        u->frame.signal = &u->frame_signal;
    }
    at->entered_goroutine |= u->frame.on_goroutine_stack;
    if (in_go)
        step_go(u);
    else
        step_native(u);
    return true;
}

void goc_unwind_thread(struct goc_unwinder *u, struct goc_runtime *rt, const struct cf_process *process,
                       struct goc_native *native, const struct cf_thread *thread)
{
    *u = (struct goc_unwinder){ .rt = rt, .process = process, .native = native };
    u->m = rt != NULL ? goc_m_of_thread(rt, thread) : NULL;
    u->g = u->m != NULL ? u->m->g : NULL;
    if (thread->has_regs)
        goc_move_to_regs(u, &thread->regs);
    else
        goc_return_to_goroutine(u, CF_NOT_DUMPED);
}

/* Starts below the last signal handler that stands between the thread's registers and the goroutine. */
static bool start_on_thread(struct goc_unwinder *u, struct goc_runtime *rt, const struct cf_thread *thread)
{
    goc_unwind_thread(u, rt, rt->process, rt->native, thread);
    struct goc_unwind_state start = u->at;
    while (!u->at.entered_goroutine) {
        if (u->at.has_signal)
            start = u->at;
        if (!goc_unwind_next(u))
            return false;
    }
    u->at = start;
    u->status = CF_OK;
    return true;
}

void goc_unwind_goroutine(struct goc_unwinder *u, struct goc_runtime *rt, const struct goc_g *g)
{
    const struct goc_m *m = g->m != NULL && g->m->g == g ? g->m : NULL;
    bool executing = g->status == GOC_STATUS_RUNNING || g->sp == 0 || (m != NULL && (m->in_cgo || m->dying != 0));
    bool on_thread = executing && m != NULL && m->thread != NULL;
    if (on_thread && start_on_thread(u, rt, m->thread))
        return;
    enum cf_status gap = on_thread ? u->gap : CF_OK;
    *u = (struct goc_unwinder){ .gap = gap, .rt = rt, .process = rt->process, .native = rt->native, .g = g, .m = m };
    goc_return_to_goroutine(u, g->sp == 0 ? CF_NOT_FOUND : CF_INVALID);
}
