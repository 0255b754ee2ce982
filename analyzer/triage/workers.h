/* Works through a list in child processes, so that an item that kills one costs only that item. */
#pragma once

#include "corefile/base/arena.h"
#include "corefile/elf/file.h"

#include <stdio.h>

struct goc_work {
    size_t count;
    size_t jobs;
    /* Runs in a child. It sets `warm` once the child holds what is worth sharing; only then are the others forked. */
    enum cf_status (*run)(void *context, size_t index, FILE *out, bool *warm);
    void *context;
    struct cf_progress progress;
    const char *step;
};

/* Fills `outputs` with what each item wrote; `data` is NULL for one that failed or killed its worker. */
CF_MUST enum cf_status goc_run_workers(const struct goc_work *work, struct cf_arena *arena, struct cf_error *error,
                                       struct cf_bytes *outputs);
