/* The kernel's threads as plain data, each with its M and its whole stack. */
#pragma once

#include "analyzer/snapshot/stack.h"
#include "corefile/os/process.h"

struct goc_thread {
    const struct cf_thread *thread;
    const struct goc_stack *stack;
    const struct cf_siginfo *signal;              /* the last of the process, if this thread took it; else NULL */
    CF_VEC(struct cf_signal_frame) signal_frames; /* those being handled, innermost first */
    struct cf_signal_stack signal_stack;          /* its size is 0 if unknown */
    const struct goc_m *m; /* the runtime's record, for analyses that read memory; NULL if Go does not know it */
    int64_t m_id;
    uint64_t goroutine_id;
    bool has_m;
    bool has_goroutine;
};

struct goc_threads {
    CF_VEC(struct goc_thread) all; /* in the source's order */
};
