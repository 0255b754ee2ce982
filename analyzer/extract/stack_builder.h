/* Turns a walk over physical frames into a stack, in constant memory however deep it is. */
#pragma once

#include "analyzer/runtime/stack/unwind.h"
#include "analyzer/snapshot/stack.h"

enum {
    GOC_STACK_END_FRAMES = 200
}; /* physical frames kept at each end */

struct goc_kept_frame {
    const struct goc_site *site;
    cf_addr pc;
    bool interrupted;
    bool faulted;
};

struct goc_stack_builder {
    struct goc_kept_frame frames[2 * GOC_STACK_END_FRAMES]; /* the second half is a ring */
    uint64_t frame_count;
    uint64_t call_count;
    uint64_t hash; /* of all frames */
    size_t cycle_start;
    size_t cycle_period;
    uint64_t cycle_end;
};

void goc_stack_begin(struct goc_stack_builder *builder);
void goc_stack_add(struct goc_stack_builder *builder, const struct goc_frame *frame);

/* Whether finishing would give a stack equal to that one. */
bool goc_stack_is(struct goc_stack_builder *builder, enum cf_status status, const struct goc_stack *stack);

/* `status` is that of the walk. NULL when out of memory. */
const struct goc_stack *goc_stack_finish(struct goc_stack_builder *builder, enum cf_status status,
                                         struct goc_native *native, struct cf_arena *arena);
