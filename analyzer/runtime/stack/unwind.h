/*
 * Walks physical frames, innermost first:
 *
 *     struct goc_unwinder u;
 *     for (goc_unwind_goroutine(&u, rt, g); goc_unwind_next(&u);)
 *         use(&u.frame);
 *     if (u.status != CF_OK) ...the stack goes on, but could not be followed
 */
#pragma once

#include "analyzer/runtime/stack/unwinder.h"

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
