/* Makes bytes from a target safe to show: valid UTF-8 in which nothing moves the cursor or reorders the text. */
#pragma once

#include "corefile/base/text.h"
#include "corefile/base/unicode.h"

/* The length of the run of printable ASCII at `text`. */
static inline size_t goc_plain_run(const char *text)
{
    size_t length = 0;
    while ((unsigned char)(text[length] - ' ') < 0x7f - ' ')
        length++;
    return length;
}

/* Appends `text`, with hidden characters and invalid bytes spelled as Go would: \n, \x1b, \u202e. */
void goc_append_visible(struct cf_text *out, const char *text);

/* Appends `text`, with only its invalid bytes spelled out. */
void goc_append_valid(struct cf_text *out, const char *text);

/* The columns that valid UTF-8 takes on a terminal. */
size_t goc_text_width(const char *text, size_t size);
