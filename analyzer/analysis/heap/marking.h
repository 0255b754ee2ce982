/* Marks the heap from its roots, and types what typed pointers lead to. */
#pragma once

#include "analyzer/analysis/heap/census_model.h"

/* Unsure references to objects that are reached anyway are removed from the census's roots. */
CF_MUST enum cf_status goc_mark_heap(struct goc_census *census, struct goc_typer *typer);
