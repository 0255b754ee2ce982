/* The steps of a walk that go from one stack to another, or past code that no table unwinds. */
#pragma once

#include "analyzer/runtime/stack/position.h"

/* The system stack cannot be followed further: go on where the goroutine left its own. */
void goc_return_to_goroutine(struct goc_unwinder *u, enum cf_status otherwise);

/* The same, after a read that failed. It notes the gap. */
void goc_skip_unreadable(struct goc_unwinder *u, enum cf_status status);

/* Goes to the frame that a signal interrupted. `handler_sp` is the sp at the entry of its handler. */
void goc_cross_signal_frame(struct goc_unwinder *u, cf_addr handler_sp);

/* From the frame of cgocallback on the goroutine's stack, to the C code that called back. */
void goc_enter_callback_caller(struct goc_unwinder *u, int32_t sp_delta);

/* From a frame on a system stack whose function sets the stack pointer. */
void goc_leave_switching_frame(struct goc_unwinder *u, enum goc_frame_role role);

/* From a frame of C that could not be unwound. If nothing else works, it returns to the goroutine. */
void goc_leave_foreign_code(struct goc_unwinder *u, enum cf_status otherwise);
