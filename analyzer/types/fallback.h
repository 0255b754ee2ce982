/* The sources that need no DWARF. Each adds itself to the chain, and asks the chain for the types that it refers to. */
#pragma once

#include "analyzer/types/source.h"

struct goc_descriptor_source;

/* Adds nothing, and leaves `out` alone, if the release is unknown. */
CF_MUST enum cf_status goc_add_descriptor_source(struct goc_types *types, const struct goc_program *program,
                                                 const struct cf_mem *mem, struct goc_descriptor_source **out);

/* NULL if the descriptor holds none. */
const char *goc_descriptor_spelling(struct goc_descriptor_source *source, cf_addr descriptor);
bool goc_descriptor_has_method(struct goc_descriptor_source *source, cf_addr descriptor, const char *name);

/* Adds nothing if there is no table for the program's CPU. */
CF_MUST enum cf_status goc_add_table_source(struct goc_types *types, const struct goc_program *program,
                                            const struct cf_mem *mem);
