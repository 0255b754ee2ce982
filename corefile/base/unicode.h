/* UTF-8, and the characters that are unsafe to print. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct goc_character_range {
    uint32_t first;
    uint32_t last;
};

/* `ranges` are sorted. */
bool goc_in_ranges(uint32_t code_point, const struct goc_character_range *ranges, size_t count);

/* The length of the UTF-8 sequence at `text`, which ends with a NUL; 0 if it is invalid. */
size_t goc_utf8_decode(const char *text, uint32_t *code_point);

/* Gives the number of bytes that it wrote. */
size_t goc_utf8_encode(uint32_t code_point, char out[static 4]);

/* Of `size` bytes that were cut from a longer text, how many are left without a character that the cut has split. */
size_t goc_utf8_whole(const void *text, size_t size);

/* How much of a text of `size` bytes fits in `room`, in whole characters. It reads no more than `room` bytes. */
size_t goc_utf8_prefix(const void *text, size_t size, size_t room);

/* For after snprintf: if the text fills its buffer, takes a split character off its end. */
void goc_utf8_trim(char *buffer, size_t size);

/* Control characters, line separators, and invisible marks such as those that change the direction of writing. */
bool goc_is_hidden_character(uint32_t code_point);
