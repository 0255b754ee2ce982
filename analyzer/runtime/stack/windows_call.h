/* Finds the runtime's own calls into Windows on a system stack, whose assembly leaves no record of them in the M. */
#pragma once

#include "analyzer/runtime/access/runtime.h"

/* Searches upward from `frame_sp`, which may be in a DLL that cannot be unwound. Gives the frame of stdcall. */
bool goc_find_windows_call(const struct goc_runtime *rt, cf_addr frame_sp, cf_addr *pc, cf_addr *sp);
