/* Tells how much of a core is missing, and why that is likely. */
#pragma once

#include "corefile/image/core_format.h"

/* `declared_size` is the least that the file should hold, by its headers. Sets `missing_bytes`. */
void cf_check_truncation(struct cf_process *process, const struct cf_file *file, uint64_t declared_size,
                         struct cf_damage *damage);
