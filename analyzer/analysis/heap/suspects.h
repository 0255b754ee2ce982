/* The few places that hold most of the heap: where a leak would be, if there is one. */
#pragma once

#include "analyzer/analysis/heap/suspects_model.h"

/* In the question's arena. CF_NOT_FOUND if the heap cannot be walked. */
CF_MUST enum cf_status goc_find_suspects(struct goc_target *target, struct goc_suspects *out);

/* Sets their growth, by what the same paths held in `base`. */
CF_MUST enum cf_status goc_compare_suspects(struct goc_target *target, struct goc_suspects *suspects,
                                            struct goc_target *base);
