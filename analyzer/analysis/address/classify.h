/* What kind of memory an address is in. This takes a few reads, and never walks the heap. */
#pragma once

#include "analyzer/analysis/address/model.h"
#include "analyzer/target/target.h"

/* It leaves out what needs the heap's graph: most types and names, and the referrers. */
struct goc_address goc_classify_address(struct goc_target *target, cf_addr addr);
