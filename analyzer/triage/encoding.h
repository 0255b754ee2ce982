/* Text files as editors and shells leave them. */
#pragma once

#include "corefile/base/arena.h"
#include "corefile/base/bytes.h"

/*
 * The file as UTF-8, from UTF-8 or UTF-16, without byte order marks and NULs. A byte that is not UTF-8 is taken for
 * Latin-1. NULL when out of memory.
 */
const char *goc_decode_text(struct cf_arena *arena, struct cf_bytes file);
