/* Recovers the line that a goroutine wrote just before it exited. */
#pragma once

#include "analyzer/runtime/sched/goroutine.h"

/* Without the date and time of package log, and without the last newline. NULL if it cannot be told. */
const char *goc_last_written_line(struct goc_runtime *rt, const struct goc_g *g);
