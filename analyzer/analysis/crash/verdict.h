/* Works out what ended the process. */
#pragma once

#include "analyzer/extract/stacks.h"
#include "analyzer/snapshot/verdict.h"
#include "analyzer/target/target.h"

/* Computed on first use. NULL only when out of memory. */
const struct goc_verdict *goc_verdict(struct goc_target *target);
