/* Live memory that the program has no use for. */
#pragma once

#include "analyzer/analysis/heap/waste_model.h"

/* In the question's arena. Unless `thorough`, the work is bounded in a large heap. */
CF_MUST enum cf_status goc_find_waste(struct goc_query *query, const struct goc_spanning_tree *spanning, bool thorough,
                                      struct goc_wastes *out);
