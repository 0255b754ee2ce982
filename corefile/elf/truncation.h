/* How much of a core is missing, and why. */
#pragma once

#include "corefile/base/damage.h"
#include "corefile/elf/elf.h"

/* Sets `missing_bytes` and warns if the file is shorter than its headers say. */
void cf_check_truncation(struct cf_process *process, const struct cf_elf *core, struct cf_damage *damage);
