/* The snapshot's goroutines, from the runtime's. `goroutine->g` leads back. */
#pragma once

#include "analyzer/extract/stacks.h"

/* Unwinds that one alone. NULL if `g` is, when out of memory, or when the question was stopped. */
const struct goc_goroutine *goc_goroutine_of(struct goc_runtime *rt, const struct goc_g *g);

/* Unwinds all on first use. Its items are parallel to goc_goroutines(rt)->gs. `status` may be NULL. */
const struct goc_goroutine_list *goc_all_goroutines(struct goc_runtime *rt, enum cf_status *status);

/* A list of the goroutine with that id, or an empty one, in the question's arena. */
CF_MUST enum cf_status goc_one_goroutine(struct goc_runtime *rt, uint64_t id, const struct goc_goroutine_list **out);
