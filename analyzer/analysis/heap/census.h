/* What is live in the heap: by type, and by the root that retains it. */
#pragma once

#include "analyzer/analysis/heap/census_model.h"

/* Walks the heap on first use. NULL if it cannot, which is noted as damage, or if the question was stopped. */
const struct goc_census *goc_census(struct goc_target *target);

/* The name under which shared memory appears among the roots. */
extern const char goc_shared_name[];
