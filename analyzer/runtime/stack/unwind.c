#include "analyzer/runtime/stack/unwind.h"

#include "analyzer/binary/frame_role.h"
#include "analyzer/runtime/access/cpu.h"
#include "analyzer/runtime/access/value.h"
#include "analyzer/runtime/stack/foreign_call.h"
#include "corefile/base/limits.h"

enum {
    MAX_SWITCHES = 1 << 16, /* signal frames and changes of stack in one walk */
    MAX_FRAME_POINTER_STEP = 1 << 20,
    MAX_HANDLER_WORDS = 96, /* in the frames of sigtramp and sigtrampgo */
    MAX_SIGNAL_FRAME_SIZE = 1 << 14,
    FRAMES_PER_BATCH = 1024, /* for the budget; most stacks are shorter, and their callers pay per goroutine */
    MAX_STUB_WORDS = 4,      /* that a system call's stub in libc pushes */
};

static const struct cf_arch *arch_of(const struct goc_unwinder *u)
{
    return u->process->abi->arch;
}

static bool uses_lr(const struct goc_unwinder *u)
{
    return arch_of(u)->lr_reg != CF_NO_REG;
}

static cf_addr code_address(const struct goc_unwinder *u, cf_addr address)
{
    return u->process->code_mask != 0 ? address & u->process->code_mask : address;
}

static const struct goc_site *go_site(const struct goc_unwinder *u, cf_addr pc)
{
    return u->rt != NULL ? goc_site_at(u->rt->program, pc) : NULL;
}

static bool on_goroutine_stack(const struct goc_unwinder *u, cf_addr sp)
{
    return u->g != NULL && sp >= u->g->stack.start && sp <= u->g->stack.end;
}

static void end_walk(struct goc_unwinder *u, enum cf_status status)
{
    u->at.ended = true;
    u->status = status;
}

/* Goes to a frame of which only the pc and sp are known, and what `regs` has been given. */
static void move_to(struct goc_unwinder *u, cf_addr pc, cf_addr sp)
{
    struct goc_unwind_state *at = &u->at;
    at->pc = pc;
    at->sp = sp;
    at->lr = 0;
    at->has_regs = at->has_signal = at->exact_pc = at->faulted = at->preempted = false;
}

static void move_to_regs(struct goc_unwinder *u, const struct cf_regs *regs)
{
    u->at.regs = *regs;
    move_to(u, regs->pc, cf_regs_get(regs, arch_of(u)->sp_reg));
    u->at.lr = code_address(u, cf_regs_get(regs, arch_of(u)->lr_reg));
    u->at.has_regs = u->at.exact_pc = true;
}

static bool may_switch(struct goc_unwinder *u)
{
    if (++u->at.switches > MAX_SWITCHES)
        end_walk(u, CF_INVALID);
    return !u->at.ended;
}

/* Goes to a position that the runtime saved. That can be the first instruction of a function that never ran. */
static void resume_at(struct goc_unwinder *u, cf_addr pc, cf_addr sp, cf_addr lr)
{
    const struct goc_site *site = go_site(u, pc);
    move_to(u, pc, sp);
    u->at.lr = lr;
    u->at.regs.known = 0;
    u->at.exact_pc = site != NULL && site->func.entry == pc;
}

/* The system stack cannot be followed further: go on where the goroutine left its own. */
static void return_to_goroutine(struct goc_unwinder *u, enum cf_status otherwise)
{
    struct goc_unwind_state *at = &u->at;
    cf_addr pc;
    cf_addr sp;
    if (at->resume_sp != 0) {
        resume_at(u, at->resume_pc, at->resume_sp, 0);
        at->resume_sp = 0;
    } else if (!at->entered_goroutine && u->g != NULL && on_goroutine_stack(u, u->g->sp)) {
        resume_at(u, u->g->pc, u->g->sp, u->g->lr);
    } else if (!at->entered_goroutine && goc_find_race_call(u->rt, u->g, u->m, &u->frame_regs, &pc, &sp)) {
        resume_at(u, pc, sp, 0);
    } else {
        end_walk(u, otherwise);
    }
}

static void skip_unreadable(struct goc_unwinder *u, enum cf_status status)
{
    if (status == CF_NOT_DUMPED || status == CF_TRUNCATED)
        u->gap = status;
    return_to_goroutine(u, status);
}

/* Before Go calls the vDSO, it notes the caller in the M. */
static bool return_from_vdso(struct goc_unwinder *u)
{
    if (u->m == NULL || u->m->vdso_sp == 0 || u->at.left_vdso || go_site(u, u->m->vdso_pc) == NULL)
        return false;
    u->at.left_vdso = true;
    resume_at(u, u->m->vdso_pc, u->m->vdso_sp, 0);
    return true;
}

/*
 * Go's handler keeps its two pointers side by side, in a sigctxt. They find the frame where the kernel's layout has
 * changed, or where a C handler that came first called Go's.
 */
static bool find_frame_by_arguments(const struct goc_unwinder *u, cf_addr handler_sp, struct cf_signal_frame *out)
{
    const struct cf_mem *mem = u->process->mem;
    for (cf_addr i = 2; u->frame.site->func.module != NULL && i < MAX_HANDLER_WORDS; i++) {
        cf_addr pair = handler_sp - i * mem->word_size;
        cf_addr info;
        cf_addr context;
        if (cf_mem_word(mem, pair, &info) != CF_OK || cf_mem_word(mem, pair + mem->word_size, &context) != CF_OK)
            return false;
        if (info != context && info - handler_sp < MAX_SIGNAL_FRAME_SIZE &&
            context - handler_sp < MAX_SIGNAL_FRAME_SIZE &&
            cf_signal_frame_read(u->process->abi, mem, info, context, out) == CF_OK)
            return true;
    }
    return false;
}

static void cross_signal_frame(struct goc_unwinder *u, cf_addr handler_sp)
{
    struct cf_signal_frame frame;
    enum cf_status status = cf_signal_frame_at(u->process->abi, u->process->mem, handler_sp, &frame);
    if (status != CF_OK && !find_frame_by_arguments(u, handler_sp, &frame)) {
        skip_unreadable(u, status);
    } else if (may_switch(u)) {
        move_to_regs(u, &frame.context.regs);
        u->at.signal = frame;
        u->at.has_signal = true;
    }
}

/* For assembly that moves the stack pointer in ways that the line table does not describe. */
static bool follow_frame_pointer(struct goc_unwinder *u)
{
    const struct cf_arch *arch = arch_of(u);
    cf_addr fp = cf_regs_get(&u->at.regs, arch->fp_reg);
    cf_addr caller_fp;
    cf_addr pc;
    if (!u->rt->cpu->saves_frame_pointer || fp + arch->word_size < u->at.sp || fp > u->at.sp + MAX_FRAME_POINTER_STEP ||
        on_goroutine_stack(u, fp) || cf_mem_word(u->process->mem, fp, &caller_fp) != CF_OK ||
        cf_mem_word(u->process->mem, fp + arch->word_size, &pc) != CF_OK || go_site(u, pc - 1) == NULL)
        return false;
    cf_addr sp = uses_lr(u) ? caller_fp + arch->word_size : fp + 2 * arch->word_size;
    if (sp <= u->at.sp)
        return false;
    move_to(u, pc, sp);
    u->at.regs.known = 0;
    cf_regs_set(&u->at.regs, arch->fp_reg, caller_fp);
    return true;
}

/* Go keeps no register across a call but the frame pointer, which C frames further out may need. */
static void restore_frame_pointer(struct goc_unwinder *u, int32_t sp_delta)
{
    const struct cf_arch *arch = arch_of(u);
    struct cf_regs *regs = &u->at.regs;
    bool known = cf_regs_has(regs, arch->fp_reg);
    cf_addr fp = cf_regs_get(regs, arch->fp_reg);
    regs->known = 0;
    if (!u->rt->cpu->saves_frame_pointer)
        return;
    if (sp_delta > 0) {
        cf_addr slot = uses_lr(u) ? u->frame.sp - arch->word_size : u->frame.cfa - 2 * arch->word_size;
        known = cf_mem_word(u->process->mem, slot, &fp) == CF_OK;
    }
    if (known)
        cf_regs_set(regs, arch->fp_reg, fp);
}

static enum cf_status read_return_address(const struct goc_unwinder *u, int32_t sp_delta, cf_addr *out)
{
    if (uses_lr(u) && sp_delta == 0 && u->at.lr != 0) {
        *out = u->at.lr;
        return CF_OK;
    }
    return cf_mem_word(u->process->mem, goc_return_slot(arch_of(u), &u->frame), out);
}

/* A call to a nil function traps at address 0; sigpanic then takes the callee's place. */
static bool trapped_in_caller(const struct goc_unwinder *u)
{
    uint64_t trap_pc;
    if (uses_lr(u) || !u->frame.on_goroutine_stack || u->at.passed_sigpanic ||
        goc_read_uint(goc_field(goc_struct_at(u->rt, "runtime.g", u->g->addr), "sigpc"), &trap_pc) != CF_OK)
        return true;
    return go_site(u, trap_pc) != NULL || trap_pc == u->at.pc;
}

/* A signal handler made the frame just left look called. With a link register, it pushed that first. */
static void leave_injected_call(struct goc_unwinder *u, enum goc_frame_role role)
{
    struct goc_unwind_state *at = &u->at;
    at->faulted = role == GOC_ROLE_SIGPANIC;
    at->preempted = role == GOC_ROLE_PREEMPT;
    at->exact_pc = !at->faulted || trapped_in_caller(u);
    at->passed_sigpanic |= at->faulted;
    if (!uses_lr(u))
        return;
    enum cf_status status = cf_mem_word(u->process->mem, at->sp, &at->lr);
    at->sp += cf_align_up(u->rt->cpu->min_frame_size, u->rt->cpu->stack_align);
    if (status != CF_OK) {
        end_walk(u, status);
    } else if (u->frame.on_goroutine_stack && go_site(u, at->pc) == NULL) {
        at->pc = at->lr;
        at->lr = 0;
        at->exact_pc = false;
    }
}

static const struct goc_m *locked_m(const struct goc_unwinder *u)
{
    CF_EACH (m, &goc_goroutines(u->rt)->ms)
        if (m->locked_g == u->g->addr)
            return m;
    return u->m;
}

/*
 * A panic gives back the system stack of each callback that it leaves, and the runtime then prints its traceback there.
 * Only the frames of a C thread that was not called from Go survive.
 */
static bool callback_was_unwound(const struct goc_unwinder *u)
{
    const struct goc_site *caller = go_site(u, u->at.pc - 1);
    return u->at.passed_fatal_panic && (caller == NULL || (caller->func.flags & GOC_FUNC_TOP_FRAME) == 0);
}

/*
 * cgocallback has a frame of the same size on each stack. The one on the goroutine's stack returns straight to the Go
 * caller. The one on the system stack leads to the C frames: g0's saved sp points to it, and it holds the sp saved
 * before.
 */
static void enter_callback_caller(struct goc_unwinder *u, int32_t sp_delta)
{
    struct goc_unwind_state *at = &u->at;
    const struct goc_m *m = locked_m(u);
    size_t word = arch_of(u)->word_size;
    cf_addr system_sp = at->callback_sp != 0 ? at->callback_sp : m != NULL ? m->g0_sp : 0;
    cf_addr cfa = system_sp + (u->frame.cfa - u->frame.sp);
    cf_addr pc;
    resume_at(u, at->pc, at->sp, 0);
    if (system_sp == 0 || callback_was_unwound(u) ||
        cf_mem_word(u->process->mem, uses_lr(u) ? system_sp : cfa - word, &pc) != CF_OK || !may_switch(u))
        return;
    const struct cf_region *code = cf_mem_region(u->process->mem, code_address(u, pc));
    if (go_site(u, pc - 1) == NULL && code != NULL && !code->executable)
        return;
    for (cf_addr slot = system_sp; slot < system_sp + (cf_addr)sp_delta; slot += word) {
        if (cf_mem_word(u->process->mem, slot, &at->callback_sp) == CF_OK && at->callback_sp > cfa &&
            at->callback_sp <= m->g0_stack.end)
            break;
    }
    at->resume_pc = at->pc;
    at->resume_sp = at->sp;
    move_to(u, pc, cfa);
}

static bool return_to_libc_call(struct goc_unwinder *u)
{
    cf_addr pc;
    cf_addr sp;
    if (!goc_find_libc_call(u->rt, u->m, u->frame.sp, &pc, &sp))
        return false;
    resume_at(u, pc, sp, 0);
    return true;
}

static void leave_switching_frame(struct goc_unwinder *u, enum goc_frame_role role)
{
    if (role != GOC_ROLE_LEAVES_GOROUTINE && u->at.resume_sp == 0 &&
        (return_from_vdso(u) || return_to_libc_call(u) || follow_frame_pointer(u)))
        return;
    return_to_goroutine(u, CF_OK);
}

/* Only syscall.rawVforkSyscall has its stack pointer above its return address, which it has popped into a register. */
static void leave_vfork(struct goc_unwinder *u, int32_t sp_delta)
{
    struct goc_frame *frame = &u->frame;
    int reg = u->rt->cpu->vfork_return_reg;
    if (reg == 0 || sp_delta != -(int32_t)arch_of(u)->word_size || !u->at.has_regs || !cf_regs_has(&u->at.regs, reg)) {
        end_walk(u, CF_INVALID);
        return;
    }
    frame->varp = frame->cfa = frame->argp = frame->sp;
    move_to(u, cf_regs_get(&u->at.regs, reg), frame->sp);
    restore_frame_pointer(u, 0);
}

static void step_go(struct goc_unwinder *u)
{
    struct goc_frame *frame = &u->frame;
    const struct goc_cpu *cpu = u->rt->cpu;
    size_t word = arch_of(u)->word_size;
    int32_t sp_delta = frame->exact_pc ? frame->site->sp_delta : frame->site->return_sp_delta;
    if (sp_delta < 0) {
        leave_vfork(u, sp_delta);
        return;
    }
    frame->varp = frame->sp + (cf_addr)sp_delta;
    frame->cfa = frame->varp + (uses_lr(u) ? 0 : word);
    frame->argp = frame->cfa + cpu->min_frame_size;
    if (sp_delta > 0 && cpu->saves_frame_pointer)
        frame->varp -= word;

    enum goc_frame_role role = frame->site->role;
    uint8_t flags = frame->site->func.flags;
    if (role == GOC_ROLE_SIGNAL_ENTRY) {
        cross_signal_frame(u, frame->sp + (cf_addr)sp_delta + (sp_delta > (int32_t)word ? cpu->sigtramp_pushes : 0));
        return;
    }
    if ((flags & GOC_FUNC_TOP_FRAME) != 0) {
        end_walk(u, CF_OK);
        return;
    }
    if ((flags & GOC_FUNC_WRITES_SP) != 0 && !frame->on_goroutine_stack && role != GOC_ROLE_CALLBACK) {
        leave_switching_frame(u, role);
        return;
    }

    cf_addr pc;
    enum cf_status status = read_return_address(u, sp_delta, &pc);
    if (status == CF_OK && frame->cfa == frame->sp && u->at.lr == 0)
        status = CF_INVALID;
    if (status == CF_OK && frame->on_goroutine_stack && !on_goroutine_stack(u, frame->cfa))
        status = CF_INVALID;
    if (status != CF_OK) {
        skip_unreadable(u, status);
        return;
    }
    if (!frame->on_goroutine_stack)
        restore_frame_pointer(u, sp_delta);
    move_to(u, pc, frame->cfa);
    u->at.passed_fatal_panic |= role == GOC_ROLE_FATAL_PANIC;
    if (role == GOC_ROLE_SIGPANIC || role == GOC_ROLE_PREEMPT)
        leave_injected_call(u, role);
    else if (role == GOC_ROLE_CALLBACK && frame->on_goroutine_stack)
        enter_callback_caller(u, sp_delta);
}

/* Without call frame information: a stub that Go's assembly called has its return address in the link register or near
 * sp. */
static bool leave_stub(struct goc_unwinder *u)
{
    size_t word = arch_of(u)->word_size;
    for (size_t i = 0; u->at.exact_pc && i < (uses_lr(u) ? 1 : MAX_STUB_WORDS); i++) {
        cf_addr pc = u->at.lr;
        if (!uses_lr(u) && cf_mem_word(u->process->mem, u->at.sp + i * word, &pc) != CF_OK)
            return false;
        const struct goc_site *site = go_site(u, pc - 1);
        if (site != NULL && (cf_has_suffix(site->func.name, "_trampoline") ||
                             (i == 0 && cf_mem_region(u->process->mem, u->at.pc) == NULL && u->at.has_signal))) {
            move_to(u, pc, uses_lr(u) ? u->at.sp : u->at.sp + (i + 1) * word);
            return true;
        }
    }
    return false;
}

/* A small minidump lacks the DLLs, and with them the rules for their frames. */
static bool leave_dll(struct goc_unwinder *u)
{
    return u->rt != NULL && u->process->abi->os == &cf_windows && u->at.resume_sp == 0 && return_to_libc_call(u);
}

static void step_native(struct goc_unwinder *u)
{
    const struct cf_arch *arch = arch_of(u);
    struct goc_unwind_state *at = &u->at;
    if (!at->exact_pc && goc_native_is_sigreturn(u->native, at->pc)) {
        cross_signal_frame(u, at->sp - (uses_lr(u) ? 0 : arch->word_size));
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
        move_to(u, code_address(u, regs.pc), sp);
    } else if (status == CF_NOT_FOUND && at->resume_sp == 0) {
        end_walk(u, CF_OK);
    } else if (!leave_stub(u) && !return_from_vdso(u) && !leave_dll(u)) {
        return_to_goroutine(u, status == CF_OK ? CF_INVALID : status);
    }
}

bool goc_unwind_next(struct goc_unwinder *u)
{
    struct goc_unwind_state *at = &u->at;
    if (!at->ended && ++u->count > CF_MAX_FRAMES)
        end_walk(u, CF_LIMIT);
    if (!at->ended && u->count % FRAMES_PER_BATCH == 0 && u->rt != NULL &&
        goc_spend(u->rt->query, FRAMES_PER_BATCH) != CF_OK)
        end_walk(u, goc_query_status(u->rt->query));
    if (at->ended)
        return false;

    cf_addr lookup = at->exact_pc ? at->pc : at->pc - 1;
    const struct goc_site *site = go_site(u, lookup);
    bool in_go = site != NULL;
    bool on_stack = on_goroutine_stack(u, at->sp);
    /* C never runs on a goroutine's stack, so a return address there that is not in Go code means damage. */
    if (!in_go && (at->has_regs || (!on_stack && at->pc != 0)))
        site = goc_native_site(u->native, lookup);
    if (site == NULL) {
        end_walk(u, CF_INVALID);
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
        move_to_regs(u, &thread->regs);
    else
        return_to_goroutine(u, CF_NOT_DUMPED);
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
    return_to_goroutine(u, g->sp == 0 ? CF_NOT_FOUND : CF_INVALID);
}
