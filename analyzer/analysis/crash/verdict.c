#include "analyzer/analysis/crash/verdict.h"

#include "analyzer/analysis/crash/bad_address.h"
#include "analyzer/analysis/crash/calls.h"
#include "analyzer/analysis/crash/ending.h"
#include "analyzer/analysis/crash/fatal_text.h"
#include "analyzer/analysis/crash/panics.h"
#include "analyzer/extract/goroutines.h"
#include "analyzer/extract/stack_builder.h"
#include "analyzer/extract/threads.h"
#include "analyzer/runtime/access/value.h"
#include "analyzer/runtime/sched/machines.h"
#include "corefile/base/unicode.h"

enum {
    MAX_ASSERTION_SIZE = 4096
};

/* Several threads can begin to die at once. All but one wait for their turn to print. */
static const struct goc_m *find_dying_m(struct goc_target *target)
{
    const struct goc_m *found = NULL;
    bool any_dying = false;
    CF_EACH (m, &goc_goroutines(target->rt)->ms)
        any_dying |= m->dying != 0;
    CF_EACH (m, &goc_goroutines(target->rt)->ms) {
        /* On Windows, an exception that is fatal leaves `dying` as it is. So does the SIGQUIT that a crash relays. */
        if (m->dying == 0 && (any_dying || m->throwing == 0 || m->caught_signal == 0))
            continue;
        if (m->thread != NULL && m->thread == target->process->signalled)
            return m;
        const struct goc_thread *thread = m->thread != NULL ? goc_thread_of(target, m->thread) : NULL;
        if (found == NULL || (thread != NULL && goc_find_call(thread->stack, "runtime.startpanic_m") == NULL))
            found = m;
    }
    return found;
}

static void set_signal(const struct goc_target *target, const struct cf_siginfo *signal,
                       const struct cf_context *context, struct goc_verdict *verdict)
{
    verdict->signal = *signal;
    verdict->fault = cf_fault_of_signal(target->process->abi->os, signal, context);
}

static void set_trap(struct goc_verdict *verdict, const struct goc_call *trapped, cf_addr pc)
{
    verdict->trapped = trapped;
    verdict->fault_pc = pc;
    verdict->self_inflicted = true;
}

/* The fault that the runtime noted in a g. `signal->number` is 0 if there was none. */
static enum cf_status read_fault(struct goc_runtime *rt, cf_addr addr, struct cf_siginfo *signal, cf_addr *pc)
{
    struct goc_value g = goc_struct_at(rt, "runtime.g", addr);
    uint64_t number;
    uint64_t code;
    *signal = (struct cf_siginfo){ .origin = CF_SIGNAL_FAULT, .has_code = true, .has_address = true };
    CF_TRY(goc_read_uint(goc_field(g, "sig"), &number));
    CF_TRY(goc_read_uint(goc_field(g, "sigcode0"), &code));
    CF_TRY(goc_read_uint(goc_field(g, "sigcode1"), &signal->address));
    signal->number = (int)number;
    signal->code = (int)code;
    /* Up to Go 1.19, a signal that was sent to the thread can be taken for a fault. SI_KERNEL comes with no address. */
    const struct cf_os *os = rt->process->abi->os;
    if (cf_signal_origin(os, signal->number, signal->code) == CF_SIGNAL_SENT_TO_THREAD)
        signal->origin = CF_SIGNAL_SENT_TO_THREAD;
    const char *general = signal->code != 0 ? cf_signal_code_name(os, 0, signal->code) : NULL;
    signal->has_address = general == NULL;
    return goc_read_uint(goc_field(g, "sigpc"), pc);
}

/* A fault that became a panic has lost its signal frame to the final SIGABRT, but the g keeps the facts. */
static void find_converted_fault(struct goc_target *target, const struct goc_m *m, struct goc_verdict *verdict)
{
    const struct goc_call *faulted = NULL;
    for (size_t i = 0; faulted == NULL && verdict->stack != NULL && i < verdict->stack->len; i++)
        if (i > 0 && verdict->stack->calls[i].faulted)
            faulted = &verdict->stack->calls[i];
    if (faulted == NULL)
        return;
    /* Up to Go 1.20 a fault on the system stack takes this path too. */
    struct cf_siginfo signal;
    cf_addr pc = 0;
    enum cf_status status = read_fault(target->rt, m->g0, &signal, &pc);
    if ((status != CF_OK || signal.number == 0) && m->curg != 0)
        status = read_fault(target->rt, m->curg, &signal, &pc);
    if (status != CF_OK)
        cf_damage_note(target->query->damage, status, m->curg, "the signal of the fault");
    if (status != CF_OK || signal.number == 0)
        return;
    set_signal(target, &signal, NULL, verdict);
    set_trap(verdict, faulted, pc);
    if (faulted->location->native) {
        verdict->kind = GOC_CRASH_SIGNAL;
        verdict->message = verdict->fixed_text = verdict->detail = NULL;
    }
}

/* As in the runtime's traceback, the frames that print and raise the last signal are left out. */
static const struct goc_stack *stack_before_dying(struct goc_target *target, const struct goc_stack *whole)
{
    const struct goc_call *last = goc_find_call(whole, "runtime.fatalthrow");
    last = last != NULL ? last : goc_find_call(whole, "runtime.fatalpanic");
    size_t start = last != NULL ? (size_t)(last - whole->calls) + 1 : 0;
    return start < whole->elided_at ? goc_stack_from(target->query->arena, whole, start) : whole;
}

static enum cf_status set_goroutine(struct goc_target *target, const struct goc_g *g, struct goc_verdict *verdict)
{
    verdict->goroutine = goc_goroutine_of(target->rt, g);
    return g == NULL || verdict->goroutine != NULL ? CF_OK : CF_NO_MEMORY;
}

static enum cf_status blame(struct goc_target *target, const struct cf_thread *kernel_thread, const struct goc_g *g,
                            struct goc_verdict *verdict)
{
    const struct goc_thread *thread = kernel_thread != NULL ? goc_thread_of(target, kernel_thread) : NULL;
    verdict->thread = kernel_thread;
    CF_TRY(set_goroutine(target, g, verdict));
    verdict->stack = g != NULL ? verdict->goroutine->stack : thread != NULL ? thread->stack : NULL;
    if (verdict->stack != NULL)
        verdict->stack = stack_before_dying(target, verdict->stack);
    return CF_OK;
}

static enum cf_status explain_panic(struct goc_target *target, const struct goc_m *m, struct goc_verdict *verdict)
{
    verdict->kind = GOC_CRASH_PANIC;
    CF_TRY(blame(target, m->thread, m->g, verdict));
    if (m->g != NULL)
        CF_TRY(goc_find_panics(target->rt, verdict));
    if (verdict->panics.len > 0) {
        verdict->message = verdict->panics.items[verdict->panics.len - 1].message;
        verdict->fixed_text = verdict->panics.items[verdict->panics.len - 1].fixed_text;
    }
    find_converted_fault(target, m, verdict);
    return CF_OK;
}

static enum cf_status explain_fatal_error(struct goc_target *target, const struct goc_m *m, struct goc_verdict *verdict)
{
    verdict->kind = GOC_CRASH_FATAL;
    CF_TRY(goc_find_fatal_text(target->rt, m->thread, verdict));

    /* The thread that reports a deadlock is only the last to go idle, so it is not blamed. */
    const struct goc_thread *thread = m->thread != NULL ? goc_thread_of(target, m->thread) : NULL;
    if (thread != NULL && goc_find_call(thread->stack, "runtime.checkdead") != NULL)
        return CF_OK;
    CF_TRY(blame(target, m->thread, m->g, verdict));
    if (m->g != NULL)
        CF_TRY(goc_find_panics(target->rt, verdict));
    if (verdict->panics.len == 0)
        find_converted_fault(target, m, verdict);
    return CF_OK;
}

/* Handlers re-raise, so the cause is the outermost fault, or else the outermost signal of all. */
static const struct cf_signal_frame *original_frame(const struct goc_thread *thread)
{
    const struct cf_signal_frame *original = NULL;
    CF_EACH (frame, &thread->signal_frames)
        if (original == NULL || original->info.origin != CF_SIGNAL_FAULT || frame->info.origin == CF_SIGNAL_FAULT)
            original = frame;
    return original;
}

/* The part of a thread's stack that was running when the signal came, at `pc`. */
static const struct goc_stack *stack_below_handlers(struct goc_target *target, const struct goc_stack *whole,
                                                    cf_addr pc)
{
    size_t start = 0;
    for (size_t i = 0; i < whole->elided_at; i++)
        if (whole->calls[i].interrupted && whole->calls[i].pc == pc)
            start = i;
    return goc_stack_from(target->query->arena, whole, start);
}

/* abort() signals its own thread from libc. Not every system says so in siginfo. */
static bool is_own_abort(const struct goc_target *target, const struct goc_verdict *verdict,
                         const struct goc_stack *stack)
{
    if (stack->len == 0 || !stack->calls[0].location->native)
        return false;
    /* Without the binary, the runtime's own last signal looks the same. */
    bool unread_go = target->rt == NULL && target->go_build_id != NULL;
    if (verdict->fault.to_thread && !unread_go)
        return !verdict->signal.has_sender || verdict->fault.sender == target->process->pid;
    return goc_find_call(stack, "abort") != NULL;
}

/* A signal that a thread sends itself arrives as tgkill returns, with its id and the signal still in the registers. */
static bool is_raised_from_go(const struct goc_target *target, const struct goc_verdict *verdict,
                              const struct cf_thread *thread, const struct goc_stack *stack)
{
    const char *stub = stack->len > 0 && !stack->calls[0].location->native ? stack->calls[0].location->symbol : NULL;
    if (stub == NULL || strstr(stub, "Syscall") == NULL || !verdict->fault.to_thread ||
        verdict->fault.sender != target->process->pid)
        return false;
    const struct cf_regs *regs = verdict->signal_frame != NULL ? &verdict->signal_frame->context.regs : &thread->regs;
    bool has_id = false;
    bool has_signal = false;
    for (int reg = 0; reg < CF_REG_COUNT; reg++) {
        has_id |= cf_regs_get(regs, reg) == (uint64_t)thread->id;
        has_signal |= cf_regs_get(regs, reg) == (uint64_t)verdict->signal.number;
    }
    return has_id && has_signal;
}

static bool may_lack_ms(struct goc_target *target)
{
    return target->rt == NULL || goc_machines(target->rt)->incomplete || goc_machines(target->rt)->all.len == 0;
}

/* Every crash ends in a signal that the runtime sends itself. Only the Ms tell that from one that was sent. */
static bool has_lost_its_m(struct goc_target *target, const struct goc_thread *thread, const struct goc_stack *stack)
{
    return may_lack_ms(target) || (thread->m == NULL && goc_find_call(stack, "runtime.dieFromSignal") != NULL);
}

/* A thread that C made borrows an idle goroutine while Go's handler runs on it. */
static bool works_for_goroutine(const struct goc_thread *thread, const struct goc_stack *stack)
{
    if (thread->m == NULL || thread->m->g == NULL)
        return false;
    for (size_t i = 0; i < stack->len; i++) {
        const struct goc_location *location = stack->calls[i].location;
        if (!location->native && strcmp(location->symbol, "runtime.goexit") != 0)
            return true;
    }
    return false;
}

/* glibc keeps the text of a failed assertion, or of its own fatal error, after a 32-bit size. */
static void find_abort_message(struct goc_target *target, struct goc_verdict *verdict)
{
    cf_addr symbol;
    cf_addr record;
    char text[MAX_ASSERTION_SIZE];
    const struct cf_mem *mem = target->process->mem;
    if (goc_native_symbol(target->native, "__abort_msg", &symbol) != CF_OK ||
        cf_mem_word(mem, symbol, &record) != CF_OK || record == 0 ||
        cf_mem_c_string(mem, record + sizeof(uint32_t), text, sizeof text) != CF_OK)
        return;
    goc_utf8_trim(text, sizeof text);
    size_t length = strlen(text);
    while (length > 0 && text[length - 1] == '\n')
        length--;
    verdict->message = length > 0 ? cf_arena_copy(target->query->arena, text, length) : NULL;
}

/*
 * On Windows, Go ends a panic by raising the goroutine's fault again from elsewhere. Where the goroutine cannot be
 * read, that record still names the instruction.
 */
static enum cf_status blame_recorded_fault(struct goc_target *target, const struct goc_site *site,
                                           struct goc_verdict *verdict)
{
    struct goc_stack_builder builder;
    goc_stack_begin(&builder);
    goc_stack_add(&builder, &(struct goc_frame){ .site = site, .pc = site->pc, .exact_pc = true, .faulted = true });
    verdict->stack = goc_stack_finish(&builder, CF_NOT_DUMPED, target->native, target->query->arena);
    if (verdict->stack == NULL)
        return CF_NO_MEMORY;
    set_trap(verdict, verdict->stack->calls, site->pc);
    return CF_OK;
}

static enum cf_status explain_signal(struct goc_target *target, const struct cf_thread *kernel_thread,
                                     struct goc_verdict *verdict)
{
    verdict->kind = GOC_CRASH_SIGNAL;
    set_signal(target, &target->process->signal, NULL, verdict);
    if (kernel_thread == NULL) {
        verdict->unexplained = may_lack_ms(target);
        return CF_OK;
    }
    const struct goc_thread *thread = goc_thread_of(target, kernel_thread);
    if (thread == NULL)
        return CF_NO_MEMORY;
    const struct cf_signal_frame *frame = original_frame(thread);
    if (frame != NULL) {
        verdict->signal_frame = frame;
        set_signal(target, &frame->info, &frame->context, verdict);
    } else if (thread->m != NULL && thread->m->dying != 0) {
        /* The core's own signal is only the runtime's last step. */
        set_signal(target, &(struct cf_siginfo){ 0 }, NULL, verdict);
        verdict->unexplained = true;
        cf_damage_missing(target->query->damage,
                          "the signal that began the crash is unknown: its frame cannot be read");
        return CF_OK;
    }

    cf_addr pc = frame != NULL ? frame->context.regs.pc : kernel_thread->regs.pc;
    const struct goc_stack *stack = stack_below_handlers(target, thread->stack, pc);
    bool trapped = cf_fault_is_trap(&verdict->fault);
    cf_addr recorded = verdict->signal.pc;
    if (trapped && recorded != 0 && verdict->fault.kind != CF_FAULT_OTHER_TRAP && pc - recorded > 1) {
        const struct goc_site *site = goc_site_at(&target->program, recorded);
        verdict->thread = kernel_thread;
        verdict->unexplained = site == NULL;
        return site != NULL ? blame_recorded_fault(target, site, verdict) : CF_OK;
    }
    if (!trapped && !is_own_abort(target, verdict, stack) &&
        !is_raised_from_go(target, verdict, kernel_thread, stack)) {
        verdict->unexplained = has_lost_its_m(target, thread, stack);
        return CF_OK;
    }
    verdict->self_inflicted = true;
    verdict->thread = kernel_thread;
    CF_TRY(set_goroutine(target, works_for_goroutine(thread, stack) ? thread->m->g : NULL, verdict));
    verdict->stack = stack;
    if (!trapped) {
        find_abort_message(target, verdict);
        return CF_OK;
    }
    set_trap(verdict, stack->len > 0 ? stack->calls : NULL, pc);
    return CF_OK;
}

/* False where its goroutine merely cannot be read. */
static bool runs_no_goroutine(struct goc_runtime *rt, const struct goc_verdict *verdict)
{
    if (rt == NULL || verdict->goroutine != NULL || verdict->thread == NULL)
        return false;
    const struct goc_m *m = goc_m_of_thread(rt, verdict->thread);
    if (m == NULL && rt->process->lacks_heap)
        return false;
    return !goc_goroutines(rt)->incomplete || m == NULL || m->curg == 0;
}

static enum cf_status find_verdict(void *input, void *result)
{
    struct goc_target *target = input;
    struct goc_verdict *verdict = result;
    const struct cf_process *process = target->process;
    const struct goc_m *m = target->rt != NULL ? find_dying_m(target) : NULL;
    if (m != NULL && m->caught_signal != 0)
        CF_TRY(explain_signal(target, m->thread, verdict));
    else if (m != NULL && m->throwing != 0)
        CF_TRY(explain_fatal_error(target, m, verdict));
    else if (m != NULL)
        CF_TRY(explain_panic(target, m, verdict));
    else if (process->signal.number != 0)
        CF_TRY(explain_signal(target, process->signalled, verdict));
    else
        verdict->unexplained = process->threads.len == 0;
    if (m != NULL && m->thread == NULL && verdict->kind == GOC_CRASH_SIGNAL) {
        verdict->unexplained = true;
        cf_damage_missing(target->query->damage,
                          "the signal that began the crash is unknown: the dying M has no thread");
    }

    const struct goc_call *user = verdict->stack != NULL ? goc_user_call(verdict->stack) : NULL;
    if (user != NULL)
        verdict->call = *user;
    CF_TRY(goc_explain_ending(target, verdict));
    goc_spare_bystander(verdict);
    verdict->nil_dereference = goc_is_memory_fault(verdict) && verdict->fault.address < GOC_NIL_PAGE_SIZE;
    verdict->outside_goroutines = runs_no_goroutine(target->rt, verdict);
    return CF_OK;
}

const struct goc_verdict *goc_verdict(struct goc_target *target)
{
    static const struct goc_memo memo = { sizeof(struct goc_verdict), find_verdict };
    return goc_memo_get(target->query, &memo, target, NULL);
}
