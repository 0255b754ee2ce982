#include "analyzer/report/signals/signals.h"

#include "analyzer/report/common/frames.h"

#include <inttypes.h>

enum {
    LAST_SIGNAL = 128,
    REGISTERS_PER_LINE = 3,
    SS_ON_STACK = 1
};

static struct goc_human signal_name(const struct cf_os *os, int number)
{
    struct goc_human name;
    if (cf_signal_name(os, number) != NULL)
        snprintf(name.text, sizeof name.text, "%s", cf_signal_name(os, number));
    else if (os->exceptions != NULL)
        snprintf(name.text, sizeof name.text, "exception %#x", (unsigned)number);
    else
        snprintf(name.text, sizeof name.text, "SIG%d", number);
    return name;
}

static const char *stack_state(const struct cf_os *os, const struct cf_signal_stack *stack)
{
    return (stack->flags & os->stack_disabled) != 0 ? "SS_DISABLE"
           : (stack->flags & SS_ON_STACK) != 0      ? "SS_ONSTACK"
                                                    : NULL;
}

static void describe_set(struct goc_sink *out, const char *key, const struct cf_os *os, const struct cf_sigset *set)
{
    if (set == NULL) {
        goc_put_null(out, key);
        return;
    }
    goc_begin_list(out, key);
    for (int number = 1; number <= LAST_SIGNAL; number++)
        if (cf_sigset_has(set, number))
            goc_put_name(out, NULL, signal_name(os, number).text);
    goc_end_list(out);
}

static void describe_stack(struct goc_sink *out, const char *key, const struct cf_signal_stack *stack, bool has_flags)
{
    if (stack->size == 0 && stack->flags == 0) {
        goc_put_null(out, key);
        return;
    }
    goc_begin_record(out, key);
    goc_put_addr(out, "address", stack->address);
    goc_put_count(out, "size", stack->size);
    if (has_flags)
        goc_put_count(out, "flags", stack->flags);
    goc_end_record(out);
}

static void describe_info(struct goc_sink *out, const struct cf_os *os, const struct cf_siginfo *info)
{
    if (info == NULL) {
        goc_put_null(out, "siginfo");
        return;
    }
    goc_begin_record(out, "siginfo");
    goc_put_name(out, "name", signal_name(os, info->number).text);
    goc_put_int(out, "number", (uint32_t)info->number);
    goc_put_name(out, "code", info->has_code ? cf_signal_code_name(os, info->number, info->code) : NULL);
    goc_put_int_if(out, "code_number", info->has_code, info->code);
    goc_put_int_if(out, "errno", info->error != 0, info->error);
    if (info->has_address)
        goc_put_word(out, "address", info->address);
    else
        goc_put_null(out, "address");
    goc_put_int_if(out, "trap", info->has_trap, info->trap);
    goc_put_int_if(out, "sender_pid", info->has_sender, info->sender_pid);
    goc_put_int_if(out, "sender_uid", info->has_sender, info->sender_uid);
    goc_end_record(out);
}

static void describe_registers(struct goc_sink *out, const struct cf_arch *arch, const struct cf_regs *regs)
{
    if (regs == NULL) {
        goc_put_null(out, "registers");
        return;
    }
    goc_begin_record(out, "registers");
    goc_put_word(out, arch->pc_name, regs->pc);
    for (int reg = 0; reg < CF_REG_COUNT; reg++)
        if (cf_regs_has(regs, reg) && arch->reg_names[reg] != NULL)
            goc_put_word(out, arch->reg_names[reg], regs->value[reg]);
    goc_end_record(out);
}

static void describe_frame(struct goc_sink *out, const struct cf_abi *abi, const struct cf_signal_frame *frame)
{
    const struct cf_context *context = &frame->context;
    goc_begin_record(out, NULL);
    goc_put_addr(out, "siginfo_address", frame->info_addr);
    describe_info(out, abi->os, &frame->info);
    goc_begin_record(out, "context");
    goc_put_addr(out, "address", frame->context_addr);
    bool jumped_to_data = frame->info.has_address && frame->info.address == context->regs.pc;
    (jumped_to_data ? goc_put_word : goc_put_addr)(out, "pc", context->regs.pc);
    goc_put_addr(out, "sp", cf_regs_get(&context->regs, abi->arch->sp_reg));
    describe_set(out, "blocked_signals", abi->os, &context->mask);
    describe_stack(out, "signal_stack", &context->stack, true);
    describe_registers(out, abi->arch, &context->regs);
    goc_end_record(out);
    goc_end_record(out);
}

void goc_describe_thread_signals(struct goc_sink *out, const struct goc_report *report, const struct goc_thread *thread)
{
    const struct cf_abi *abi = report->snapshot.identity->abi;
    const struct cf_thread *kernel = thread->thread;
    const struct cf_os *os = abi->os;
    struct cf_signal_stack stack = thread->signal_stack;
    describe_set(out, "blocked_signals", os, kernel->has_signal_sets ? &kernel->blocked : NULL);
    describe_set(out, "pending_signals", os, kernel->has_signal_sets ? &kernel->pending : NULL);
    describe_stack(out, "signal_stack", &stack, false);
    describe_info(out, os, thread->signal);
    describe_registers(out, abi->arch, kernel->has_regs ? &kernel->regs : NULL);
    goc_begin_list(out, "signal_frames");
    CF_EACH (frame, &thread->signal_frames)
        describe_frame(out, abi, frame);
    goc_end_list(out);
}

/* A set with most signals in it reads better as those that it lacks. */
static void say_set(struct goc_doc *doc, const struct cf_os *os, const struct cf_sigset *set)
{
    int members = 0;
    int highest = 0;
    for (int number = 1; number <= LAST_SIGNAL; number++) {
        members += cf_sigset_has(set, number);
        highest = cf_sigset_has(set, number) ? number : highest;
    }
    int last = CF_MAX(highest, os->signal_count - 1);
    bool inverted = members > last / 2;
    const char *separator = inverted ? " but " : "";
    goc_say(doc, GOC_PLAIN, "%s", inverted ? "all" : members == 0 ? "none" : "");
    for (int number = 1; number <= last; number++) {
        if (cf_sigset_has(set, number) != inverted) {
            goc_say(doc, GOC_PLAIN, "%s%s", separator, signal_name(os, number).text);
            separator = " ";
        }
    }
}

static void say_info(struct goc_doc *doc, const struct cf_os *os, const struct cf_siginfo *info)
{
    const char *code = cf_signal_code_name(os, info->number, info->code);
    goc_say(doc, GOC_STRONG, "%s", signal_name(os, info->number).text);
    if (os->exceptions == NULL)
        goc_say(doc, GOC_PLAIN, " (%d)", info->number);
    else if (cf_signal_name(os, info->number) != NULL)
        goc_say(doc, GOC_PLAIN, " (%#x)", (unsigned)info->number);
    if (info->has_code)
        goc_say(doc, GOC_PLAIN, ", %s (%d)", code != NULL ? code : "code", info->code);
    if (info->error != 0)
        goc_say(doc, GOC_PLAIN, ", errno %d", info->error);
    if (info->has_address) {
        goc_say(doc, GOC_PLAIN, ", address ");
        goc_say(doc, GOC_DATA, "0x%" PRIx64, info->address);
    }
    if (info->has_trap)
        goc_say(doc, GOC_PLAIN, ", trap %" PRId64, info->trap);
    if (info->has_sender)
        goc_say(doc, GOC_PLAIN, ", from pid %" PRId64 ", uid %" PRId64, info->sender_pid, info->sender_uid);
}

static void say_stack(struct goc_doc *doc, const struct cf_os *os, const struct cf_signal_stack *stack)
{
    goc_say(doc, GOC_ADDRESS, "0x%" PRIx64, stack->address);
    goc_say(doc, GOC_PLAIN, ", %s", goc_human_size(stack->size).text);
    if (stack_state(os, stack) != NULL)
        goc_say(doc, GOC_PLAIN, ", %s", stack_state(os, stack));
}

static void present_registers(struct goc_doc *doc, const struct cf_arch *arch, const struct cf_regs *regs)
{
    int shown = 0;
    for (int reg = -1; reg < CF_REG_COUNT; reg++) {
        const char *name = reg < 0 ? arch->pc_name : arch->reg_names[reg];
        if (reg >= 0 && (!cf_regs_has(regs, reg) || name == NULL))
            continue;
        goc_say(doc, GOC_DIM, "%s%-4s ", shown % REGISTERS_PER_LINE == 0 ? "" : "   ", name);
        goc_say(doc, GOC_DATA, "0x%0*" PRIx64, arch->word_size * 2, reg < 0 ? regs->pc : regs->value[reg]);
        if (++shown % REGISTERS_PER_LINE == 0)
            goc_end_line(doc);
    }
    if (shown % REGISTERS_PER_LINE != 0)
        goc_end_line(doc);
}

static void present_interrupted(struct goc_doc *doc, const struct goc_stack *stack, cf_addr pc)
{
    for (size_t i = 0; i < stack->len; i++) {
        if (stack->calls[i].pc == pc) {
            goc_say(doc, GOC_PLAIN, "interrupted ");
            goc_say_call(doc, &stack->calls[i]);
            goc_end_line(doc);
            return;
        }
    }
}

static void present_frame(const struct goc_report *report, struct goc_doc *doc, const struct goc_thread *thread,
                          const struct cf_signal_frame *frame)
{
    const struct cf_abi *abi = report->snapshot.identity->abi;
    goc_begin_group(doc);
    goc_say(doc, GOC_PLAIN, "handling ");
    say_info(doc, abi->os, &frame->info);
    goc_end_line(doc);
    present_interrupted(doc, thread->stack, frame->context.regs.pc);
    goc_line(doc, GOC_DIM, "%s at 0x%" PRIx64 ", saved %s at 0x%" PRIx64,
             abi->siginfo != NULL ? "siginfo" : "EXCEPTION_RECORD", frame->info_addr, abi->context.name,
             frame->context_addr);
    if (abi->sigset != NULL) {
        goc_say(doc, GOC_PLAIN, "blocked before: ");
        say_set(doc, abi->os, &frame->context.mask);
        goc_end_line(doc);
    }
    if (frame->context.has_stack) {
        goc_say(doc, GOC_PLAIN, "stack_t: ");
        say_stack(doc, abi->os, &frame->context.stack);
        goc_end_line(doc);
    }
    if (!report->options->redact)
        present_registers(doc, abi->arch, &frame->context.regs);
    goc_end_group(doc);
}

static void present_threads(const struct goc_report *report, struct goc_doc *doc, const struct goc_threads *threads)
{
    const struct cf_os *os = report->snapshot.identity->abi->os;
    goc_begin_table(doc, ">Thread|>M|Signal stack|Pending|Blocked");
    CF_EACH (thread, &threads->all) {
        const struct cf_thread *kernel = thread->thread;
        struct cf_signal_stack stack = thread->signal_stack;
        goc_cell(doc, GOC_PLAIN, "%" PRId64, kernel->id);
        goc_cell(doc, GOC_DIM, "%s", thread->has_m ? "" : "-");
        if (thread->has_m)
            goc_say(doc, GOC_PLAIN, "%" PRId64, thread->m_id);
        goc_cell(doc, GOC_DIM, "%s", stack.size == 0 ? "unknown" : "");
        if (stack.size != 0)
            say_stack(doc, os, &stack);
        const struct cf_sigset *sets[] = { &kernel->pending, &kernel->blocked };
        for (size_t i = 0; i < CF_COUNT(sets); i++) {
            goc_cell(doc, GOC_DIM, "%s", kernel->has_signal_sets ? "" : "unknown");
            if (kernel->has_signal_sets)
                say_set(doc, os, sets[i]);
        }
    }
    goc_end_table(doc);
}

static void present_contexts(const struct goc_report *report, struct goc_doc *doc, const struct goc_thread *thread)
{
    const struct cf_abi *abi = report->snapshot.identity->abi;
    bool shows_registers = thread->signal != NULL && thread->thread->has_regs && !report->options->redact;
    if (thread->signal_frames.len == 0 && !shows_registers)
        return;
    goc_end_line(doc);
    goc_begin_group(doc);
    goc_line(doc, GOC_STRONG, "thread %" PRId64, thread->thread->id);
    if (shows_registers)
        present_registers(doc, abi->arch, &thread->thread->regs);
    CF_EACH (frame, &thread->signal_frames)
        present_frame(report, doc, thread, frame);
    goc_end_group(doc);
}

static void present_summary(const struct cf_os *os, struct goc_doc *doc, const struct goc_threads *threads)
{
    CF_EACH (thread, &threads->all) {
        if (thread->signal == NULL)
            continue;
        goc_say(doc, GOC_PLAIN, "Last %s, on thread %" PRId64 ": ", os->exceptions != NULL ? "exception" : "signal",
                thread->thread->id);
        say_info(doc, os, thread->signal);
        goc_end_line(doc);
    }
    size_t handling = 0;
    size_t pending = 0;
    CF_EACH (thread, &threads->all) {
        handling += thread->signal_frames.len > 0;
        pending += (thread->thread->pending.bits[0] | thread->thread->pending.bits[1]) != 0;
    }
    goc_say(doc, GOC_PLAIN, "%zu thread%s: %zu in %s handler", threads->all.len, goc_plural(threads->all.len), handling,
            os->exceptions != NULL ? "an exception" : "a signal");
    if (threads->all.len > 0 && threads->all.items[0].thread->has_signal_sets)
        goc_say(doc, GOC_PLAIN, ", %zu with signals pending", pending);
    goc_end_line(doc);
}

static enum cf_status prepare(struct goc_report *report, struct cf_error *error, const void **prepared)
{
    enum cf_status status = goc_need(report, GOC_PART_THREADS);
    *prepared = report->snapshot.threads;
    return status == CF_OK ? CF_OK : cf_fail(error, status, "cannot read the threads: %s", cf_status_text(status));
}

static void present(const struct goc_report *report, const void *prepared, struct goc_doc *doc)
{
    const struct goc_threads *threads = prepared;
    if (threads->all.len == 0)
        return;
    const struct cf_os *os = report->snapshot.identity->abi->os;
    goc_begin_section(doc, os->exceptions != NULL ? "Exceptions" : "Signals");
    present_summary(os, doc, threads);
    if (report->digest && !report->options->all) {
        goc_say(doc, GOC_DIM, "%s contexts: ", os->exceptions != NULL ? "Saved" : "Masks, signal stacks and saved");
        goc_line(doc, GOC_COMMAND, "gocore signals");
    } else {
        if (os->exceptions == NULL) {
            goc_end_line(doc);
            present_threads(report, doc, threads);
        }
        CF_EACH (thread, &threads->all)
            present_contexts(report, doc, thread);
    }
    goc_end_section(doc);
}

const struct goc_section goc_signals_section = { .prepare = prepare, .present = present };
