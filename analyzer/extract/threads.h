/* The snapshot's threads, from the kernel's. */
#pragma once

#include "analyzer/extract/stacks.h"
#include "analyzer/snapshot/thread.h"
#include "analyzer/target/target.h"

/* Parallel to process->threads. NULL when out of memory, or when the question was stopped. */
const struct goc_threads *goc_threads(struct goc_target *target);

/* One of them, without unwinding the others. */
const struct goc_thread *goc_thread_of(struct goc_target *target, const struct cf_thread *thread);
