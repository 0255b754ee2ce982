/* The kernel's threads, each with its M and its whole stack. */
#pragma once

#include "analyzer/extract/stacks.h"
#include "analyzer/target/target.h"

struct goc_thread {
    const struct cf_thread *thread;
    const struct goc_m *m; /* NULL if Go does not know it */
    const struct goc_stack *stack;
    CF_VEC(struct cf_signal_frame) signal_frames; /* those being handled, innermost first */
};

struct goc_threads {
    CF_VEC(struct goc_thread) all; /* parallel to process->threads */
};

/* Computed on first use. NULL only when out of memory. */
const struct goc_threads *goc_threads(struct goc_target *target);

/* One of them, without unwinding the others. */
const struct goc_thread *goc_thread_of(struct goc_target *target, const struct cf_thread *thread);
