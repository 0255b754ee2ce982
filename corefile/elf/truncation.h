/* How much of a core is missing, and why. */
#pragma once

#include "corefile/elf/process.h"

/* Sets `missing_bytes` and warns if the file is shorter than its headers say. */
void cf_check_truncation(struct cf_process *process, struct cf_damage *damage);
