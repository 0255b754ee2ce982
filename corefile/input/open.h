/* Opens input files. Compressed input and pipes are unpacked into an unlinked sparse file. */
#pragma once

#include "corefile/image/file.h"

/* A path that the user gave; "-" is standard input. `progress` may be NULL.
 * Of an archive or an apport report, it gives the core inside. */
CF_MUST enum cf_status cf_file_open(const char *path, const struct cf_progress *progress, struct cf_error *error,
                                    struct cf_file **out);

struct cf_stream;

/* The same, but a pipe or a compressed file whose start `can_stream` accepts is not unpacked. The file then has only
 * that start, and `*stream`, which is otherwise NULL, reads on. Close the two together. Anything else is
 * unpacked by up to `jobs` threads. */
CF_MUST enum cf_status cf_file_open_or_stream(const char *path, const struct cf_progress *progress, size_t jobs,
                                              bool (*can_stream)(struct cf_bytes start), struct cf_error *error,
                                              struct cf_file **out, struct cf_stream **stream);

/* A path that a core or a binary names. Anything but a regular file is refused without being opened. */
CF_MUST enum cf_status cf_file_open_regular(const char *path, struct cf_error *error, struct cf_file **out);

CF_MUST enum cf_status cf_file_open_member(const struct cf_member *member, struct cf_file **out);
