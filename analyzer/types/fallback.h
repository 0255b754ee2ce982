/* The sources that need no DWARF. Each adds itself to the chain, and asks the chain for the types that it refers to. */
#pragma once

#include "analyzer/types/source.h"

CF_MUST enum cf_status goc_add_descriptor_source(struct goc_types *types, const struct goc_program *program,
                                                 const struct cf_mem *mem);

/* Adds nothing if there is no table for the program's CPU. */
CF_MUST enum cf_status goc_add_table_source(struct goc_types *types, const struct goc_program *program);
