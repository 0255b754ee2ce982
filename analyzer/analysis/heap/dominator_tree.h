/* The heap's dominator tree, with its objects grouped: a node retains what would be freed without its objects. */
#pragma once

#include "analyzer/analysis/heap/tree.h"

/* Computed on first use. CF_NOT_FOUND if the heap cannot be walked. */
CF_MUST enum cf_status goc_dominator_tree(struct goc_target *target, const struct goc_heap_tree **out);
