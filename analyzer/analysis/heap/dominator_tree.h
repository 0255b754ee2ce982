/* The heap's dominator tree, with its objects grouped: a node retains what would be freed without its objects. */
#pragma once

#include "analyzer/analysis/heap/tree.h"

/*
 * What would be freed without each object, by goc_object_id; 0 for dead ones. Computed on first use. CF_NOT_FOUND
 * if the heap cannot be walked.
 */
CF_MUST enum cf_status goc_retained_sizes(struct goc_target *target, const uint64_t **out);

/* Computed on first use. CF_NOT_FOUND if the heap cannot be walked. */
CF_MUST enum cf_status goc_dominator_tree(struct goc_target *target, const struct goc_heap_tree **out);
