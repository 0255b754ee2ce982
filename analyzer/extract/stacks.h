/* Unwinds goroutines into the snapshot's stacks. */
#pragma once

#include "analyzer/runtime/sched/goroutine.h"

/* Never NULL. Equal stacks share one pointer. */
const struct goc_stack *goc_stack_of(struct goc_runtime *rt, const struct goc_g *g);

/*
 * Compares the goroutines [first, end) with the stacks seen so far, on several threads. The result is parallel to all
 * goroutines: what goc_stack_of would give, or NULL where that must be asked. NULL when out of memory.
 */
const struct goc_stack *const *goc_recognise_stacks(struct goc_runtime *rt, size_t first, size_t end);

/* Its go statement, and the function that it was started with. Never NULL, but `location` is if there is none. */
const struct goc_call *goc_creator_of(struct goc_runtime *rt, const struct goc_g *g);
const struct goc_call *goc_start_of(struct goc_runtime *rt, const struct goc_g *g);

static inline struct goc_call goc_created_by(struct goc_runtime *rt, const struct goc_g *g)
{
    return *goc_creator_of(rt, g);
}

static inline struct goc_call goc_started_in(struct goc_runtime *rt, const struct goc_g *g)
{
    return *goc_start_of(rt, g);
}
