/* The core of a capture, within the limits of the store. */
#pragma once

#include "store.h"

struct core_request {
    struct store *store;
    struct goc_target *target; /* it records its pages */
    const char *path;          /* less the suffix */
    bool is_whole;             /* all of the process's memory was copied */
    bool is_short_of_memory;
    uint64_t other_bytes; /* of the capture's other files */
};

/* Gives its path, in `arena`. If the core asked for cannot be had, it says why and writes a small one or none. */
const char *write_core_file(const struct core_request *request, struct cf_arena *arena);

/* Writes a private file, whole or not at all. On failure it says why. */
bool write_file(const char *path, struct cf_bytes bytes);
