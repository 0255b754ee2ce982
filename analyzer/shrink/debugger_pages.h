/* The memory that Delve and gdb need in a shrunk core, beyond what gocore's own reports read. */
#pragma once

#include "analyzer/target/target.h"

/* Reads it, and passes over what cannot be read. */
void goc_read_for_debuggers(struct goc_target *target);
