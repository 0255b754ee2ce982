/* Dead objects that are not yet overwritten. No pointer tells their type, so they are recognised by their shape. */
#pragma once

#include "analyzer/analysis/heap/lookup.h"

/*
 * Visits garbage and freed slots that hold a `type`. They are `guessed` unless an allocation header says so, and have
 * no `layout`. Slots that are all zero are passed over, and so are spans that were given back whole.
 */
CF_MUST enum cf_status goc_each_dead_object(struct goc_query *query, const struct goc_census *census,
                                            const struct goc_type *type, goc_object_visitor *visit, void *context);
