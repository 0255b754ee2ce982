/* Calls into the race detector, which runs on the system stack and notes in no g where the goroutine stood. */
#pragma once

#include "analyzer/runtime/stack/unwind.h"

/* The goroutine's side of the call that the walk is in; false if there is none to be found. */
bool goc_find_race_call(const struct goc_unwinder *u, cf_addr *pc, cf_addr *sp);
