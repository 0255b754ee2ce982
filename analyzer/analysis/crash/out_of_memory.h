/* A death for lack of memory. */
#pragma once

#include "analyzer/analysis/crash/verdict.h"

bool goc_ran_out_of_memory(const struct goc_verdict *verdict);

/* The bytes that the program asked for in vain; 0 if unknown. The runtime prints only what it rounded that up to. */
uint64_t goc_failed_request(struct goc_target *target);
