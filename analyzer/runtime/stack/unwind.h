/*
 * Walks physical frames, innermost first:
 *
 *     struct goc_unwinder u;
 *     for (goc_unwind_goroutine(&u, rt, g); goc_unwind_next(&u);)
 *         use(&u.frame);
 *     if (u.status != CF_OK) ...the stack goes on, but could not be followed
 */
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

/*
 * A goroutine's frames. One that is on a thread starts where that thread was working for it, which may be in C or on
 * the system stack, and leaves out signal handlers. Frames with `on_goroutine_stack` are those that the collector
 * scans.
 */
void goc_unwind_goroutine(struct goc_unwinder *u, struct goc_runtime *rt, const struct goc_g *g);

/* All of a thread's frames: handlers, C, the system stack, then its goroutine. `rt` may be NULL. */
void goc_unwind_thread(struct goc_unwinder *u, struct goc_runtime *rt, const struct cf_process *process,
                       struct goc_native *native, const struct cf_thread *thread);

bool goc_unwind_next(struct goc_unwinder *u);
