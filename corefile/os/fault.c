#include "corefile/os/fault.h"

/* By the start of the name, since the numbers differ between systems. */
static const struct {
    const char *signal;
    enum cf_fault_kind kind;
} traps[] = {
    { "SIGSEGV", CF_FAULT_MEMORY },
    { "SIGBUS", CF_FAULT_MEMORY },
    { "SIGFPE", CF_FAULT_ARITHMETIC },
    { "SIGILL", CF_FAULT_ILLEGAL_INSTRUCTION },
    { "SIGTRAP", CF_FAULT_BREAKPOINT },
    { "EXCEPTION_ACCESS_VIOLATION", CF_FAULT_MEMORY },
    { "EXCEPTION_IN_PAGE_ERROR", CF_FAULT_MEMORY },
    { "EXCEPTION_INT_", CF_FAULT_ARITHMETIC },
    { "EXCEPTION_FLT_", CF_FAULT_ARITHMETIC },
    { "EXCEPTION_ILLEGAL_INSTRUCTION", CF_FAULT_ILLEGAL_INSTRUCTION },
    { "EXCEPTION_PRIV_INSTRUCTION", CF_FAULT_ILLEGAL_INSTRUCTION },
    { "EXCEPTION_BREAKPOINT", CF_FAULT_BREAKPOINT },
};

static enum cf_fault_kind kind_of(const char *name, enum cf_signal_origin origin)
{
    if (origin == CF_SIGNAL_FAULT) {
        for (size_t i = 0; name != NULL && i < CF_COUNT(traps); i++)
            if (cf_has_prefix(name, traps[i].signal))
                return traps[i].kind;
        return CF_FAULT_OTHER_TRAP;
    }
    if (name != NULL && strcmp(name, "SIGABRT") == 0)
        return CF_FAULT_ABORT;
    if (origin == CF_SIGNAL_SENT || origin == CF_SIGNAL_SENT_TO_THREAD)
        return CF_FAULT_SENT;
    return origin == CF_SIGNAL_KERNEL ? CF_FAULT_SYSTEM : CF_FAULT_UNKNOWN;
}

struct cf_fault cf_fault_of_signal(const struct cf_os *os, const struct cf_siginfo *signal,
                                   const struct cf_context *context)
{
    if (signal->number == 0)
        return (struct cf_fault){ .kind = CF_FAULT_NONE };
    const char *name = cf_signal_name(os, signal->number);
    struct cf_fault fault = {
        .kind = kind_of(name, signal->origin),
        .name = name,
        .detail = signal->has_code ? cf_signal_code_name(os, signal->number, signal->code) : NULL,
        .has_address = signal->has_address,
        .address = signal->address,
        .access = context != NULL && signal->origin == CF_SIGNAL_FAULT ? context->access : CF_ACCESS_UNKNOWN,
        .to_thread = signal->origin == CF_SIGNAL_SENT_TO_THREAD,
        .sender = signal->has_sender ? signal->sender_pid : 0,
    };
    if (os->exceptions != NULL) {
        fault.has_address &= fault.kind == CF_FAULT_MEMORY;
        fault.access = fault.has_address ? cf_exception_access(signal) : CF_ACCESS_UNKNOWN;
    }
    return fault;
}
