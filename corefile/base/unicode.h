/* UTF-8, and the characters that are unsafe to print. */
#pragma once

#include "corefile/base/status.h"

struct goc_character_range {
    uint32_t first;
    uint32_t last;
};

/* `ranges` are sorted. */
bool goc_in_ranges(uint32_t code_point, const struct goc_character_range *ranges, size_t count);

/* The length of the UTF-8 sequence at `text`, which ends with a NUL; 0 if it is invalid. */
size_t goc_utf8_decode(const char *text, uint32_t *code_point);

/* Control characters, line separators, and invisible marks such as those that change the direction of writing. */
bool goc_is_hidden_character(uint32_t code_point);
