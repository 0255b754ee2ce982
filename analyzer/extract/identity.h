/* The snapshot's identity, from a target. Both results are in the question's arena. */
#pragma once

#include "analyzer/snapshot/identity.h"
#include "analyzer/target/target.h"

/* NULL when out of memory. */
const struct goc_identity *goc_read_identity(struct goc_target *target);

struct goc_strings goc_read_environment(struct goc_target *target);
