/* For a concurrent map access: which map, and who else was in the runtime's map code. */
#pragma once

#include "analyzer/analysis/crash/map_users.h"

/* CF_NOT_FOUND for any other verdict. */
CF_MUST enum cf_status goc_find_map_race(struct goc_runtime *rt, const struct goc_verdict *verdict,
                                         struct goc_map_race *out);
