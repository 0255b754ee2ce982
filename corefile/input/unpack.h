/* Copies a compressed file or a pipe into a sparse file that has no name. */
#pragma once

#include "corefile/image/file.h"
#include "corefile/input/codec.h"

/* Reads `fd` to its end; `size` is 0 if unknown. Sets the flags of `file`, and gives a descriptor to close. */
CF_MUST enum cf_status cf_unpack(struct cf_file *file, int fd, uint64_t size, const struct cf_progress *progress,
                                 struct cf_error *error, int *out);
