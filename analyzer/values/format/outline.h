/* Breaks nested lists into lines. The text marks them with bytes that escaped text cannot hold. */
#pragma once

#include "corefile/base/text.h"

#define GOC_LIST_OPEN "\1"
#define GOC_LIST_NEXT "\2"
#define GOC_LIST_CLOSE "\3"

/* A list that fits in `width` columns stays on its line; 0 keeps all on one. NULL when out of memory. */
const char *goc_lay_out(struct cf_arena *arena, const char *marked, size_t width);
