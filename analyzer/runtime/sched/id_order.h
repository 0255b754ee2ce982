/* Sorts goroutines by id, in linear time. */
#pragma once

#include "analyzer/runtime/sched/goroutine.h"

/* Drops those that are there twice, and gives the new count. */
size_t goc_sort_by_id(struct goc_g *gs, size_t count);
