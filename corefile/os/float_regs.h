/* Floating-point registers, which are read only on demand. For Linux on amd64 and arm64. */
#pragma once

#include "corefile/os/process.h"

/* The index of the register with that DWARF number; -1 if it is none. */
int cf_float_reg_index(const struct cf_arch *arch, int64_t number);

/* Each gives the low 64 bits. CF_UNSUPPORTED for other systems and CPUs. */
CF_MUST enum cf_status cf_float_reg_of_frame(const struct cf_process *process, const struct cf_signal_frame *frame,
                                             int index, uint64_t *out);
CF_MUST enum cf_status cf_float_reg_of_thread(const struct cf_process *process, const struct cf_thread *thread,
                                              int index, uint64_t *out);
