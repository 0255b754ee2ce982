/* The source that reads the generated tables. It asks the chain for the types that it refers to. */
#pragma once

#include "analyzer/types/types.h"

/* Adds nothing if there is no table for the program's CPU. `os` is NULL if unknown. */
CF_MUST enum cf_status goc_add_table_source(struct goc_types *types, const struct goc_program *program,
                                            const struct cf_mem *mem, const struct cf_os *os);
