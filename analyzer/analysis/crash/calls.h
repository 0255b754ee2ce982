/* Finds the calls of a stack again, with the frames that their variables are read from. */
#pragma once

#include "analyzer/extract/stacks.h"
#include "analyzer/values/variables/locals.h"

/* Goes on to `stack->calls[index]`, which must not lie behind the walk. `stack` is that of the walk's goroutine. */
bool goc_calls_seek(struct goc_call_walk *walk, const struct goc_stack *stack, size_t index);

/* Unwinds a thread, which may be NULL, as far as the runtime's throw or fatal. */
bool goc_unwind_to_throw(struct goc_unwinder *u, struct goc_runtime *rt, const struct cf_thread *thread);

/* Starts a walk at the innermost frame of `g` that is like `call`. */
bool goc_calls_find(struct goc_call_walk *walk, struct goc_runtime *rt, const struct goc_g *g,
                    const struct goc_call *call);

/* The calls from `start` on, which is not past the elided ones. All of them when out of memory. */
const struct goc_stack *goc_stack_from(struct cf_arena *arena, const struct goc_stack *whole, size_t start);
