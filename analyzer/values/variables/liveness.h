/*
 * A pointer that the program will not use again stays in its slot, but may go stale: the collector can free and reuse
 * its object, and it is not adjusted when the stack moves.
 */
#pragma once

#include "analyzer/runtime/stack/unwind.h"

enum goc_slot_state {
    GOC_POINTER_LIVE,
    GOC_POINTER_DEAD,
    GOC_POINTER_ADDRESSED, /* in a variable whose address is taken: live if a pointer leads to it */
    GOC_POINTER_UNTRACKED, /* the frame has no valid stack map */
};

/* Of a word of the frame that holds a pointer. */
enum goc_slot_state goc_slot_state(struct goc_runtime *rt, const struct goc_frame *frame, cf_addr slot);

/* Whether a live slot of the frame has this very pointer. */
bool goc_is_live_in_frame(struct goc_runtime *rt, const struct goc_frame *frame, cf_addr pointer);

/* Whether a pointer that is dead in the unwinder's frame is sure to lead to the same object still. */
bool goc_dead_pointer_is_valid(const struct goc_unwinder *u, cf_addr pointer);
