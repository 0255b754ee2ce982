/* Files in which pages of zeros take no room. */
#pragma once

#include "corefile/base/bytes.h"

static inline bool cf_is_zeros(const uint8_t *bytes, size_t size)
{
    return size == 0 || (bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0);
}

/* Into a part of the file that is still empty; set the file's size last. On failure errno says why. */
bool cf_write_sparse(int fd, uint64_t offset, struct cf_bytes bytes);

/* A private file without a name, in the directory that it also gives. On failure -1, and errno says why. */
int cf_open_temporary(const char **directory);
