/* The argument words of a printed call. */
#pragma once

#include "analyzer/snapshot/goroutine.h"

/* Argument `position` of call `index`. 0 unless it is a single word that the runtime did not mark as doubtful. */
cf_addr goc_printed_argument(const struct goc_goroutine *goroutine, size_t index, int position);
