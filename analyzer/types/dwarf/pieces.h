/* Matches the pieces of a location with the parts of a variable. */
#pragma once

#include "analyzer/types/dwarf/location.h"

/* Sets the variable's pieces, or leaves it without any where the expression could mean several things. */
CF_MUST enum cf_status goc_assign_pieces(struct goc_variable *variable, struct goc_expression *expression,
                                         uint8_t word_size, struct cf_arena *arena);
