/* On OpenBSD the runtime makes its system calls through libc, by way of assembly that realigns the stack. */
#pragma once

#include "analyzer/runtime/stack/unwind.h"

/* From a frame of that assembly on a system stack, finds runtime.libcCall or its caller further out on it. */
bool goc_find_libc_call(const struct goc_unwinder *u, cf_addr *pc, cf_addr *sp);
