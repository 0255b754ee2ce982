/* Text files as editors and shells leave them. */
#pragma once

#include "corefile/base/cursor.h"
#include "corefile/base/text.h"
#include "corefile/image/file.h"

enum goc_encoding {
    GOC_UTF8,
    GOC_UTF16_LE,
    GOC_UTF16_BE,
};

enum goc_encoding goc_encoding_of(struct cf_bytes start);

/* Takes one character. Half of a surrogate pair gives U+FFFD. */
uint32_t goc_take_utf16(struct cf_cursor *in);

/* Appends `bytes` as UTF-8, without byte order marks and NULs. A byte that is not UTF-8 is taken for Latin-1. */
void goc_append_decoded(struct cf_text *out, struct cf_bytes bytes, enum goc_encoding encoding);

/* The same for a whole file. NULL when out of memory. */
const char *goc_decode_text(struct cf_arena *arena, struct cf_bytes file);

/* Gives the pages of a mapped file back, in large steps from `*released` up to `offset`. They can still be read. */
void goc_release_pages(const struct cf_file *file, size_t offset, size_t *released);
