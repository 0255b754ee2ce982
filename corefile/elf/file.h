/* An input file, mapped and never modified. Compressed input and pipes are unpacked into an unlinked sparse file. */
#pragma once

#include "corefile/base/bytes.h"

struct cf_file {
    const char *path;
    struct cf_bytes bytes;
    int64_t modified; /* Unix seconds; 0 if unknown */
    bool compressed;
    bool cut_short; /* the compressed stream is cut or damaged; `bytes` is what came before */
};

/* Called now and then during long work. `total` is 0 if unknown; `done == total` ends the step. */
struct cf_progress {
    void (*report)(void *context, const char *step, uint64_t done, uint64_t total);
    void *context;
};

/* A path that the user gave; "-" is standard input. `progress` may be NULL. */
CF_MUST enum cf_status cf_file_open(const char *path, const struct cf_progress *progress, struct cf_error *error,
                                    struct cf_file **out);

/* A path that a core or a binary names. Anything but a regular file is refused without being opened. */
CF_MUST enum cf_status cf_file_open_regular(const char *path, struct cf_error *error, struct cf_file **out);

void cf_file_close(struct cf_file *file);
