/* Finds the pointers to an address among globals, live objects and stacks. */
#pragma once

#include "analyzer/analysis/address/model.h"
#include "analyzer/analysis/address/places.h"

/*
 * Any pointer into an object, a slot or a global counts. Elsewhere it must be the address or `pointer`, or belong to
 * a value that reaches as far as the address.
 */
CF_MUST enum cf_status goc_search_referrers(const struct goc_namer *namer, cf_addr pointer,
                                            struct goc_address *address);
