/* Stacks as people read them: with inlined calls, shared between goroutines, and with runaway recursion cut short. */
#pragma once

#include "analyzer/snapshot/authorship.h"

/* A source-level frame. */
struct goc_call {
    const struct goc_location *location; /* NULL for "no such frame" */
    const struct goc_site *site;         /* NULL unless the source has pcs; the location alone says which frame it is */
    cf_addr pc;
    uint32_t offset;  /* of the pc in its function; only a text sets it */
    bool interrupted; /* a signal handler runs above it */
    bool faulted;     /* it trapped, and the runtime turned that into a panic */
    bool system;      /* in the Go runtime, libc or generated glue */
};

/* Calls that repeat, one period after the other. */
struct goc_cycle {
    size_t start; /* index of the first call of the first period */
    size_t period;
    uint64_t repeats; /* in the whole stack, elided calls included */
};

struct goc_stack {
    const struct goc_call *calls; /* innermost first */
    size_t len;
    uint64_t elided; /* calls left out before calls[elided_at] */
    size_t elided_at;
    struct goc_cycle cycle; /* period 0 if there is no deep recursion */
    enum cf_status status;  /* why the stack ends early, if it does */
};

/* The innermost call outside the runtime, libc and glue; NULL if there is none. */
const struct goc_call *goc_user_call(const struct goc_stack *stack);

/* The innermost call outside the standard library too, or else the user call: the line to show for a goroutine. */
const struct goc_call *goc_waiting_call(const struct goc_stack *stack);

/* The innermost call of that function, by its linked name; NULL if there is none. */
const struct goc_call *goc_find_call(const struct goc_stack *stack, const char *symbol);
