/* Marks the heap from its roots, on a second thread while the first gives the objects their types. */
#pragma once

#include "analyzer/analysis/heap/graph.h"
#include "analyzer/analysis/heap/roots.h"

/*
 * Runs `typer` and fills `marks`, whose owners are the roots' indexes plus 1. Unsure references to objects that are
 * reached anyway are removed from `root_set`.
 */
CF_MUST enum cf_status goc_mark_and_type(struct goc_marks *marks, struct goc_root_set *root_set,
                                         struct goc_typer *typer);
