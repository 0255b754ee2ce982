/* What stopped a thread, in terms that all systems share. A signal is one source of it. */
#pragma once

#include "corefile/os/os.h"

enum cf_fault_kind {
    CF_FAULT_NONE,
    /* An instruction trapped. */
    CF_FAULT_MEMORY,
    CF_FAULT_ARITHMETIC,
    CF_FAULT_ILLEGAL_INSTRUCTION,
    CF_FAULT_BREAKPOINT,
    CF_FAULT_OTHER_TRAP,
    /* No instruction is at fault. */
    CF_FAULT_ABORT,  /* the signal of abort(), whoever sent it */
    CF_FAULT_SENT,   /* any other that a process sent */
    CF_FAULT_SYSTEM, /* the terminal, a timer, a limit */
    CF_FAULT_UNKNOWN,
};

struct cf_fault {
    enum cf_fault_kind kind;
    const char *name;   /* the system's own, such as "SIGSEGV"; NULL if it has none */
    const char *detail; /* likewise, such as "SEGV_MAPERR" */
    bool has_address;
    cf_addr address;
    enum cf_access access; /* meaningful only for a memory fault */
    bool to_thread;        /* it was sent to one thread, as raise and abort do */
    int64_t sender;        /* a pid; 0 if unknown */
};

/* `context` is the one that was saved with the signal, or NULL. Signal 0 gives CF_FAULT_NONE. */
struct cf_fault cf_fault_of_signal(const struct cf_os *os, const struct cf_siginfo *signal,
                                   const struct cf_context *context);

static inline bool cf_fault_is_trap(const struct cf_fault *fault)
{
    return fault->kind >= CF_FAULT_MEMORY && fault->kind <= CF_FAULT_OTHER_TRAP;
}
