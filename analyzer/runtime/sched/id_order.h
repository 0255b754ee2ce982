/* Sorts goroutines by id, in linear time. */
#pragma once

#include "analyzer/runtime/sched/goroutine.h"

/* It drops those that are there twice, from `by_status` too. */
void goc_sort_by_id(struct goc_goroutines *all);
