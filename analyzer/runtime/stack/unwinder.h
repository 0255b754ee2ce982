/* A physical frame, and the state of a walk over them. unwind.h has the walk. */
#pragma once

#include "analyzer/runtime/sched/goroutine.h"

struct goc_frame {
    const struct goc_site *site; /* never NULL; that of pc - 1 unless `exact_pc` */
    cf_addr pc;
    cf_addr sp;
    cf_addr cfa;  /* the caller's sp: DWARF's frame base in Go, and the traceback's fp */
    cf_addr varp; /* top of the locals, as the runtime's stack maps count; 0 in C */
    cf_addr argp;
    /* Only where the frame was executing or a signal interrupted it; else NULL. Valid until the next step. */
    const struct cf_regs *regs;
    /* The signal that interrupted this frame, if its kernel frame survives. Valid until the next step. */
    const struct cf_signal_frame *signal;
    bool exact_pc;  /* pc is the instruction being executed, not a return address */
    bool faulted;   /* it is the caller of sigpanic */
    bool preempted; /* it is the caller of asyncPreempt, so no stack map holds for it */
    bool on_goroutine_stack;
};

/* Where a Go frame keeps its return address, once it has saved it. */
static inline cf_addr goc_return_slot(const struct cf_arch *arch, const struct goc_frame *frame)
{
    return arch->lr_reg != CF_NO_REG ? frame->sp : frame->cfa - arch->word_size;
}

/* Where a walk stands. */
struct goc_unwind_state {
    struct cf_regs regs;
    struct cf_signal_frame signal;
    cf_addr pc;
    cf_addr sp;
    cf_addr lr;          /* 0 unless the link register still holds the return address */
    cf_addr callback_sp; /* the next cgo callback's frame on the system stack */
    cf_addr resume_pc;   /* where the goroutine's stack goes on after that callback's C frames */
    cf_addr resume_sp;
    unsigned switches;
    bool has_regs;
    bool has_signal;
    bool exact_pc;
    bool faulted;
    bool preempted;
    bool entered_goroutine;
    bool passed_sigpanic;
    bool passed_fatal_panic;
    bool left_vdso;
    bool ended;
};

struct goc_unwinder {
    struct goc_frame frame;
    enum cf_status status;
    enum cf_status gap; /* why frames were passed over, if the core has lost their memory; else CF_OK */

    /* The rest is the unwinder's own. */
    struct goc_runtime *rt; /* NULL without Go */
    const struct cf_process *process;
    struct goc_native *native;
    const struct goc_g *g;
    const struct goc_m *m;
    struct goc_unwind_state at;
    struct cf_regs frame_regs;
    struct cf_signal_frame frame_signal;
    uint64_t count;
};
