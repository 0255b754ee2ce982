/* Reads the constants of an expression: numbers, durations, characters and strings, as Go writes them. */
#pragma once

#include "analyzer/values/expr/tree.h"

/* Each moves `*at` past what it read, and gives NULL; or else what it expected there. */
const char *goc_scan_number(const char **at, struct goc_scalar *out);
const char *goc_scan_quoted(const char **at, struct cf_arena *arena, struct goc_scalar *out);

/* Whether it can be part of an identifier. */
bool goc_is_letter(char c);
