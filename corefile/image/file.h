/* An input file, mapped and never modified. */
#pragma once

#include "corefile/base/bytes.h"

struct cf_file {
    const char *path;
    struct cf_bytes bytes;
    int64_t modified; /* Unix seconds; 0 if unknown */
    bool compressed;
    bool cut_short; /* the compressed stream is cut or damaged; `bytes` is what came before */
    void *mapping;  /* behind `bytes`, unless they are borrowed */
};

/* Called now and then during long work. `total` is 0 if unknown; `done == total` ends the step. */
struct cf_progress {
    void (*report)(void *context, const char *step, uint64_t done, uint64_t total);
    void *context;
};

/* Borrows `bytes`. NULL when out of memory. */
struct cf_file *cf_file_of_bytes(const char *path, struct cf_bytes bytes);

void cf_file_close(struct cf_file *file);
