#include "analyzer/runtime/stack/crossings.h"

#include "analyzer/runtime/access/cpu.h"
#include "analyzer/runtime/access/value.h"
#include "analyzer/runtime/stack/foreign_call.h"

enum {
    MAX_SWITCHES = 1 << 16, /* signal frames and changes of stack in one walk */
    MAX_FRAME_POINTER_STEP = 1 << 20,
    MAX_HANDLER_WORDS = 96, /* in the frames of sigtramp and sigtrampgo */
    MAX_SIGNAL_FRAME_SIZE = 1 << 14,
    MAX_STUB_WORDS = 4, /* that a system call's stub in libc pushes */
};

static bool may_switch(struct goc_unwinder *u)
{
    if (++u->at.switches > MAX_SWITCHES)
        goc_end_walk(u, CF_INVALID);
    return !u->at.ended;
}

/* Goes to a position that the runtime saved. That can be the first instruction of a function that never ran. */
static void resume_at(struct goc_unwinder *u, cf_addr pc, cf_addr sp, cf_addr lr)
{
    const struct goc_site *site = goc_go_site(u, pc);
    goc_move_to(u, pc, sp);
    u->at.lr = lr;
    u->at.regs.known = 0;
    u->at.exact_pc = site != NULL && site->func.entry == pc;
}

void goc_return_to_goroutine(struct goc_unwinder *u, enum cf_status otherwise)
{
    struct goc_unwind_state *at = &u->at;
    cf_addr pc;
    cf_addr sp;
    if (at->resume_sp != 0) {
        resume_at(u, at->resume_pc, at->resume_sp, 0);
        at->resume_sp = 0;
    } else if (!at->entered_goroutine && u->g != NULL && goc_on_goroutine_stack(u, u->g->sp)) {
        resume_at(u, u->g->pc, u->g->sp, u->g->lr);
    } else if (!at->entered_goroutine && goc_find_race_call(u->rt, u->g, u->m, &u->frame_regs, &pc, &sp)) {
        resume_at(u, pc, sp, 0);
    } else {
        goc_end_walk(u, otherwise);
    }
}

void goc_skip_unreadable(struct goc_unwinder *u, enum cf_status status)
{
    if (status == CF_NOT_DUMPED || status == CF_TRUNCATED)
        u->gap = status;
    goc_return_to_goroutine(u, status);
}

/* Before Go calls the vDSO, it notes the caller in the M. */
static bool return_from_vdso(struct goc_unwinder *u)
{
    if (u->m == NULL || u->m->vdso_sp == 0 || u->at.left_vdso || goc_go_site(u, u->m->vdso_pc) == NULL)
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

void goc_cross_signal_frame(struct goc_unwinder *u, cf_addr handler_sp)
{
    struct cf_signal_frame frame;
    enum cf_status status = cf_signal_frame_at(u->process->abi, u->process->mem, handler_sp, &frame);
    if (status != CF_OK && !find_frame_by_arguments(u, handler_sp, &frame)) {
        goc_skip_unreadable(u, status);
    } else if (may_switch(u)) {
        goc_move_to_regs(u, &frame.context.regs);
        u->at.signal = frame;
        u->at.has_signal = true;
    }
}

/* For assembly that moves the stack pointer in ways that the line table does not describe. */
static bool follow_frame_pointer(struct goc_unwinder *u)
{
    const struct cf_arch *arch = goc_walk_arch(u);
    cf_addr fp = cf_regs_get(&u->at.regs, arch->fp_reg);
    cf_addr caller_fp;
    cf_addr pc;
    if (!u->rt->cpu->saves_frame_pointer || fp + arch->word_size < u->at.sp || fp > u->at.sp + MAX_FRAME_POINTER_STEP ||
        goc_on_goroutine_stack(u, fp) || cf_mem_word(u->process->mem, fp, &caller_fp) != CF_OK ||
        cf_mem_word(u->process->mem, fp + arch->word_size, &pc) != CF_OK || goc_go_site(u, pc - 1) == NULL)
        return false;
    cf_addr sp = goc_walk_uses_lr(u) ? caller_fp + arch->word_size : fp + 2 * arch->word_size;
    if (sp <= u->at.sp)
        return false;
    goc_move_to(u, pc, sp);
    u->at.regs.known = 0;
    cf_regs_set(&u->at.regs, arch->fp_reg, caller_fp);
    return true;
}

static const struct goc_m *locked_m(const struct goc_unwinder *u)
{
    cf_addr addr;
    enum cf_status status = goc_read_uint(goc_field(goc_struct_at(u->rt, "runtime.g", u->g->addr), "lockedm"), &addr);
    const struct goc_m *m = status == CF_OK ? goc_m_at(u->rt, addr) : NULL;
    return m != NULL && m->locked_g == u->g->addr ? m : u->m;
}

/*
 * A panic gives back the system stack of each callback that it leaves, and the runtime then prints its traceback there.
 * Only the frames of a C thread that was not called from Go survive.
 */
static bool callback_was_unwound(const struct goc_unwinder *u)
{
    const struct goc_site *caller = goc_go_site(u, u->at.pc - 1);
    return u->at.passed_fatal_panic && (caller == NULL || (caller->func.flags & GOC_FUNC_TOP_FRAME) == 0);
}

/*
 * cgocallback has a frame of the same size on each stack. The one on the goroutine's stack returns straight to the Go
 * caller. The one on the system stack leads to the C frames: g0's saved sp points to it, and it holds the sp saved
 * before.
 */
void goc_enter_callback_caller(struct goc_unwinder *u, int32_t sp_delta)
{
    struct goc_unwind_state *at = &u->at;
    const struct goc_m *m = locked_m(u);
    size_t word = goc_walk_arch(u)->word_size;
    cf_addr system_sp = at->callback_sp != 0 ? at->callback_sp : m != NULL ? m->g0_sp : 0;
    cf_addr cfa = system_sp + (u->frame.cfa - u->frame.sp);
    cf_addr pc;
    resume_at(u, at->pc, at->sp, 0);
    if (system_sp == 0 || callback_was_unwound(u) ||
        cf_mem_word(u->process->mem, goc_walk_uses_lr(u) ? system_sp : cfa - word, &pc) != CF_OK || !may_switch(u))
        return;
    const struct cf_region *code = cf_mem_region(u->process->mem, goc_code_address(u, pc));
    if (goc_go_site(u, pc - 1) == NULL && code != NULL && !code->executable)
        return;
    for (cf_addr slot = system_sp; slot < system_sp + (cf_addr)sp_delta; slot += word) {
        if (cf_mem_word(u->process->mem, slot, &at->callback_sp) == CF_OK && at->callback_sp > cfa &&
            at->callback_sp <= m->g0_stack.end)
            break;
    }
    at->resume_pc = at->pc;
    at->resume_sp = at->sp;
    goc_move_to(u, pc, cfa);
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

void goc_leave_switching_frame(struct goc_unwinder *u, enum goc_frame_role role)
{
    if (role != GOC_ROLE_LEAVES_GOROUTINE && u->at.resume_sp == 0 &&
        (return_from_vdso(u) || return_to_libc_call(u) || follow_frame_pointer(u)))
        return;
    goc_return_to_goroutine(u, CF_OK);
}

/* A stub that Go's assembly called has its return address in the link register, or near sp. */
static bool leave_stub(struct goc_unwinder *u)
{
    size_t word = goc_walk_arch(u)->word_size;
    for (size_t i = 0; u->at.exact_pc && i < (goc_walk_uses_lr(u) ? 1 : MAX_STUB_WORDS); i++) {
        cf_addr pc = u->at.lr;
        if (!goc_walk_uses_lr(u) && cf_mem_word(u->process->mem, u->at.sp + i * word, &pc) != CF_OK)
            return false;
        const struct goc_site *site = goc_go_site(u, pc - 1);
        if (site != NULL && (cf_has_suffix(site->func.name, "_trampoline") ||
                             (i == 0 && cf_mem_region(u->process->mem, u->at.pc) == NULL && u->at.has_signal))) {
            goc_move_to(u, pc, goc_walk_uses_lr(u) ? u->at.sp : u->at.sp + (i + 1) * word);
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

void goc_leave_foreign_code(struct goc_unwinder *u, enum cf_status otherwise)
{
    if (!leave_stub(u) && !return_from_vdso(u) && !leave_dll(u))
        goc_return_to_goroutine(u, otherwise);
}
