/* The floating-point registers of a frame that was running, or that a signal or a preemption interrupted. */
#pragma once

#include "analyzer/runtime/stack/unwind.h"

/* Of the unwinder's frame. `callee` is the frame before it, and `index` is as from cf_float_reg_index. */
CF_MUST enum cf_status goc_read_float_reg(const struct goc_unwinder *u, const struct goc_frame *callee, int index,
                                          uint64_t *out);
