/* How many threads of this process can run at once. */
#pragma once

#include <stddef.h>

/* The CPUs of its affinity mask, but no more than the quotas of its control groups pay for. At least 1. */
size_t cf_usable_cpus(void);
