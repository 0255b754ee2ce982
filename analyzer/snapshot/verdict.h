/* What ended the process, as plain data. Addresses are 0 where the source has no memory. */
#pragma once

#include "analyzer/snapshot/goroutine.h"
#include "corefile/os/fault.h"
#include "corefile/os/process.h"

enum goc_crash_kind {
    GOC_CRASH_NONE,
    GOC_CRASH_PANIC,
    GOC_CRASH_FATAL,
    GOC_CRASH_SIGNAL,
    GOC_CRASH_EXIT,  /* it chose to exit; only a tracer sees this, and the next */
    GOC_CRASH_KILLED /* by a signal that it did not cause */
};

struct goc_panic {
    const char *message;    /* NULL if unknown */
    const char *fixed_text; /* as much of it as is the runtime's own words, with none of the program's data; or NULL */
    bool recovered;
    bool repanicked;      /* the next one has the same value */
    struct goc_call call; /* the user code that panicked */
    cf_addr record;       /* its runtime._panic */
    cf_addr value;        /* an interface{} that still holds the value as it was passed; 0 if none is left */
};

struct goc_verdict {
    enum goc_crash_kind kind;
    const char *message; /* of the newest panic, the fatal error or a failed C assertion; NULL if none or unknown */
    const char *fixed_text;
    const char *detail; /* what the runtime printed just before a fatal error, such as the size of a failed request */
    CF_VEC(struct goc_panic) panics;       /* oldest first */
    const struct goc_goroutine *goroutine; /* NULL where none is at fault, as is the next */
    const struct cf_thread *thread;
    const struct goc_stack *stack;              /* of the goroutine or thread at fault, or NULL */
    struct goc_call call;                       /* the innermost user code on it */
    struct cf_siginfo signal;                   /* the original one; number 0 if there was none */
    struct cf_fault fault;                      /* what that signal means */
    const struct cf_signal_frame *signal_frame; /* the original signal's, if it survives */
    const struct goc_call *trapped;             /* the frame of the instruction that trapped, or NULL */
    cf_addr fault_pc;                           /* 0 unless an instruction trapped */
    struct cf_ending ending;
    const char *exit_function; /* such as "log.Fatalf"; NULL unless it chose to exit */
    /* Who came upon the trouble by chance, and is not at fault. `stack` is NULL in any other crash. */
    struct {
        const struct goc_goroutine *goroutine;
        const struct cf_thread *thread;
        const struct goc_stack *stack;
        const char *doing; /* "sweep that memory" */
    } bystander;
    bool nil_dereference;
    bool in_c;               /* a text says so, though it has no frames of C */
    bool survived;           /* the panic was recovered and logged, and the process went on */
    bool outside_goroutines; /* the thread is known to run no goroutine */
    bool unexplained;        /* what would tell how it ended is missing, so the signal is only the last one */
    bool self_inflicted;     /* the signal is a fault or an abort of the thread itself, not one that was sent to it */
};

/* Whether the fault's address is one that could not be accessed. */
static inline bool goc_is_memory_fault(const struct goc_verdict *verdict)
{
    return verdict->fault.kind == CF_FAULT_MEMORY && verdict->fault.has_address;
}

/* A producer's last step: takes the blame from a goroutine that any other could have been in the place of. */
void goc_spare_bystander(struct goc_verdict *verdict);

/* Whether the process could start no more threads. */
bool goc_ran_out_of_threads(const struct goc_verdict *verdict);

/* "none", "panic", "fatal", "signal", "exit" or "killed". */
const char *goc_crash_kind_name(enum goc_crash_kind kind);
/* The same, but NULL if the source has lost it. */
const char *goc_verdict_kind_name(const struct goc_verdict *verdict);
