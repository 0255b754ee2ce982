/* Finds the contexts that a goroutine's frames hold. */
#pragma once

#include "analyzer/analysis/lookup/slots.h"
#include "analyzer/values/format/context.h"

/*
 * The context that a slot leads to: as half of an interface, as a pointer to a context or to a struct that starts with
 * one, through a cancel function, or through an http.Request. It fails if there is none.
 */
struct goc_value goc_context_in_slot(struct goc_runtime *rt, const struct goc_goroutine *goroutine,
                                     const struct goc_slot *slot);

/* The same with fewer checks, for a caller that can tell the right context by itself. */
struct goc_value goc_guess_context_in_slot(struct goc_runtime *rt, const struct goc_goroutine *goroutine,
                                           const struct goc_slot *slot);

/* For a loop over a group that is at `index`: now and then it starts to fetch the contexts of the members to come. */
void goc_prefetch_contexts(struct goc_runtime *rt, const struct goc_stack_group *group, size_t index,
                           const struct goc_slot *slot);

/* The one that a cancel function, or the callback of a deadline's timer, has captured. */
struct goc_value goc_context_of_closure(struct goc_runtime *rt, cf_addr closure);

/* The context that a goroutine works under: the innermost that is live, or else was passed to one of its calls. */
struct goc_value goc_context_of(struct goc_runtime *rt, const struct goc_goroutine *goroutine);

/* The furthest descendant of `base` that the stack leads to, or else `base`. Descent vouches for a stale slot. */
struct goc_value goc_context_below(struct goc_runtime *rt, const struct goc_goroutine *goroutine,
                                   struct goc_value base);
