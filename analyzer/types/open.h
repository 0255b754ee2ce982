/* Puts together the type engine of a process from the sources that its binaries allow. */
#pragma once

#include "analyzer/types/types.h"
#include "corefile/mem/mem.h"
#include "corefile/os/os.h"

struct goc_dwarf;

/*
 * `dwarf` has an entry per module of `program`, NULL where that has none. Queries by name work at once, since reading
 * moduledata needs them; descriptors are used as soon as a module's `types` range is set.
 */
CF_MUST enum cf_status goc_types_open(const struct goc_program *program, const struct cf_mem *mem,
                                      const struct cf_abi *abi, struct goc_dwarf *const *dwarf, struct goc_types **out);
