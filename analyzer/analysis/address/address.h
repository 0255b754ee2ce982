/* All that is known of an address. This walks the heap. */
#pragma once

#include "analyzer/analysis/address/classify.h"

/*
 * Adds names, types and referrers to a classified address. `pointer` is what the program added an offset to, to get
 * it, or else the address itself.
 */
CF_MUST enum cf_status goc_explain_address(struct goc_target *target, cf_addr pointer, struct goc_address *address);
