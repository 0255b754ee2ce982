/*
 * Finds the Go caller of two kinds of foreign code that no table unwinds. Both give the pc and sp at which the walk
 * goes on, or false.
 */
#pragma once

#include "analyzer/runtime/sched/goroutine.h"

/*
 * On OpenBSD the runtime makes its system calls through libc, by way of assembly that realigns the stack. From a frame
 * of that assembly at `frame_sp` on a system stack, this finds runtime.libcCall or its caller. `m` may be NULL.
 */
bool goc_find_libc_call(struct goc_runtime *rt, const struct goc_m *m, cf_addr frame_sp, cf_addr *pc, cf_addr *sp);

/*
 * The race detector runs on the system stack, and no g records where the goroutine stood. `regs` are those of the frame
 * in the detector. `g` and `m` may be NULL.
 */
bool goc_find_race_call(const struct goc_runtime *rt, const struct goc_g *g, const struct goc_m *m,
                        const struct cf_regs *regs, cf_addr *pc, cf_addr *sp);
