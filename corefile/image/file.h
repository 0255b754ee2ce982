/* An input file, mapped and never modified. */
#pragma once

#include "corefile/base/bytes.h"

/* A file from an archive, unpacked. */
struct cf_member {
    struct cf_member *next;
    int fd;
    char path[]; /* the archive's, a slash and its own; only for messages and comparison */
};

struct cf_file {
    const char *path;
    struct cf_bytes bytes;
    int64_t modified; /* Unix seconds; 0 if unknown */
    bool compressed;
    bool cut_short;            /* the compressed stream is cut or damaged; `bytes` is what came before */
    void *mapping;             /* behind `bytes`, unless they are borrowed */
    struct cf_member *members; /* of a core from an archive: the executables and libraries that came with it */
};

/* Called now and then during long work. `total` is 0 if unknown; `done == total` ends the step. */
struct cf_progress {
    void (*report)(void *context, const char *step, uint64_t done, uint64_t total);
    void *context;
};

/* Borrows `bytes`. NULL when out of memory. */
struct cf_file *cf_file_of_bytes(const char *path, struct cf_bytes bytes);

/* Gives a file without bytes all those of `fd`, which may then be closed. */
CF_MUST enum cf_status cf_file_map(struct cf_file *file, int fd, struct cf_error *error);

void cf_file_close(struct cf_file *file);
