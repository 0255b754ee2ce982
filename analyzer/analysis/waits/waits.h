/*
 * Who waits on what, who could end each wait, and the cycles among them. This runs the folders below it, each of which
 * uses only those before it:
 *
 *     model/      the plain data
 *     resources/  what each goroutine waits on, in queue order; names, types and contexts
 *     code/       what a function's machine code does to locks, WaitGroups and channels
 *     owners/     which goroutine is going to release each resource
 *     leaks/      which goroutines nothing can wake, by marking the heap
 *     deadlock/   the wait-for graph and its cycles
 *     stuck/      goroutines that are stuck in no cycle, and those behind them
 */
#pragma once

#include "analyzer/analysis/waits/resources/details.h"
#include "analyzer/target/target.h"

/* Computed once, and never changed. NULL without a runtime, when out of memory, or if the question was stopped. */
const struct goc_waits *goc_waits(struct goc_target *target);

/* Parallel to the resources of goc_waits, and NULL in the same cases. */
const struct goc_resource_details *goc_wait_details(struct goc_target *target);
