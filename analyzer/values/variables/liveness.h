/*
 * A pointer that the program will not use again stays in its slot, but nothing keeps it right: the collector may give
 * its object to another use, and a stack may move away from under it.
 */
#pragma once

#include "analyzer/runtime/stack/unwind.h"

enum goc_slot_state {
    GOC_SLOT_LIVE,
    GOC_SLOT_DEAD,
    GOC_SLOT_ADDRESSED, /* in a variable whose address is taken: live if a pointer leads to it */
    GOC_SLOT_UNTRACKED, /* no stack map holds here */
};

/* Of a word of the frame that holds a pointer. */
enum goc_slot_state goc_slot_state(struct goc_runtime *rt, const struct goc_frame *frame, cf_addr slot);

/* Whether a live slot of the frame has this very pointer. */
bool goc_frame_holds(struct goc_runtime *rt, const struct goc_frame *frame, cf_addr pointer);

/* Whether a pointer that is dead in the unwinder's frame is sure to lead to the same object still. */
bool goc_dead_pointer_holds(const struct goc_unwinder *u, cf_addr pointer);
