/* Unwinds C frames on windows/amd64, by the codes that describe each function's prologue. */
#pragma once

#include "analyzer/native/loaded.h"

bool goc_pe_can_unwind(const struct cf_process *process, const struct goc_loaded *loaded);

/* Replaces `regs` by the caller's. `exact_pc` says that regs->pc is not a return address. */
CF_MUST enum cf_status goc_pe_step(const struct cf_mem *mem, const struct goc_loaded *loaded, bool exact_pc,
                                   struct cf_regs *regs);
