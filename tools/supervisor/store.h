/*
 * The directory of captures. It is the only record of them, so its limits hold over restarts, and for supervisors that
 * share it. A capture's files are named PROGRAM-TIME-PID-TAG, where the tag is the signature or "dump", and no file
 * with another kind of name is ever removed.
 */
#pragma once

#include "settings.h"

struct stored {
    const char *name;
    const char *time;
    const char *tag;
    time_t written;
    uint64_t size;
    bool has_core;
};

struct store {
    const struct settings *settings;
    int directory;
    CF_VEC(struct stored) captures; /* in the order in which they are given up */
    uint64_t size;                  /* of them all */
    struct cf_arena arena;
};

/* Makes the directory and its parents where they are missing. On failure errno says why. */
bool make_store(const struct settings *settings);

/* Whether files there take memory rather than disk. */
bool store_is_in_memory(const struct settings *settings);

/* What can be written to the directory without filling its disk, or the memory that it takes. */
uint64_t store_free_space(const struct settings *settings);

/* Waits until no other capture is being stored. On failure errno says why. Close it either way. */
bool store_open(struct store *store, const struct settings *settings);
void store_close(struct store *store);

/* The path of a new capture, less its suffix. `signature` may be NULL. NULL when out of memory. */
const char *store_new_path(struct cf_arena *arena, const struct settings *settings, const char *program, int64_t pid,
                           const char *signature);

/* The name of a capture of the last day with a core, and with the program and signature of `path`; NULL if none. */
const char *store_find_core(const struct store *store, const char *path);

/* The most that a new capture can have, were all the others removed. */
uint64_t store_capacity(const struct store *store);

/* Removes captures until a new one of `size` bytes is within the limits. False, with none removed, if it cannot be. */
bool store_make_room(struct store *store, uint64_t size);
