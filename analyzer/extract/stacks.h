/* Stacks as people read them: with inlined calls, shared between goroutines, and with runaway recursion cut short. */
#pragma once

#include "analyzer/runtime/sched/goroutine.h"
#include "analyzer/snapshot/authorship.h"

/* A source-level frame. */
struct goc_call {
    const struct goc_location *location; /* NULL for "no such frame" */
    const struct goc_site *site;
    cf_addr pc;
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

/* Goroutines with the same stack, state and go statement. */
struct goc_group {
    const struct goc_stack *stack;
    CF_VEC(const struct goc_g *) members; /* by id */
};

struct goc_stacks {
    const struct goc_group **group_of; /* parallel to goc_goroutines(rt)->gs */
    CF_VEC(struct goc_group *) groups; /* the program's before the runtime's, then the largest first */
};

/* Unwinds all goroutines on first use. NULL only when out of memory. */
const struct goc_stacks *goc_stacks(struct goc_runtime *rt);

/* Never NULL. */
const struct goc_stack *goc_stack_of(struct goc_runtime *rt, const struct goc_g *g);

/* The innermost call outside the runtime, libc and glue; NULL if there is none. */
const struct goc_call *goc_user_call(const struct goc_stack *stack);

/* The innermost call outside the standard library too, or else the user call: the line to show for a goroutine. */
const struct goc_call *goc_waiting_call(const struct goc_stack *stack);

/* The innermost call of that function, by its linked name; NULL if there is none. */
const struct goc_call *goc_find_call(const struct goc_stack *stack, const char *symbol);

/* Its go statement, and the function that it was started with. `location` is NULL if there is none. */
struct goc_call goc_created_by(struct goc_runtime *rt, const struct goc_g *g);
struct goc_call goc_started_in(struct goc_runtime *rt, const struct goc_g *g);
