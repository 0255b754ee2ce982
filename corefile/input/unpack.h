/* Copies a compressed file, a pipe or a member of an archive into a sparse file that has no name. */
#pragma once

#include "corefile/input/stream.h"

/* Reads the source to its end, and sets the flags of `file`. Gives a descriptor to close. CF_NOT_FOUND if unwanted. */
CF_MUST enum cf_status cf_unpack(struct cf_file *file, const struct cf_source *source, struct cf_error *error,
                                 int *out);
/* The same of a stream that is still at its first chunk. */
CF_MUST enum cf_status cf_unpack_stream(struct cf_file *file, struct cf_stream *stream, struct cf_error *error,
                                        int *out);
