/* A core file as a process. */
#pragma once

#include "corefile/base/damage.h"
#include "corefile/elf/elf.h"
#include "corefile/os/process.h"

/* Takes over `core`, also on failure. What is wrong but survivable goes to `damage`. */
CF_MUST enum cf_status cf_process_open_core(struct cf_elf *core, struct cf_damage *damage, struct cf_error *error,
                                            struct cf_process **out);

/* Puts a binary's read-only bytes behind the pages that the core omits. `elf` must outlive the process. */
CF_MUST enum cf_status cf_process_back_with(struct cf_process *process, const struct cf_elf *elf, cf_addr bias);
