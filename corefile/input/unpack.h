/* Copies a compressed file, a pipe or a member of an archive into a sparse file that has no name. */
#pragma once

#include "corefile/image/file.h"
#include "corefile/input/codec.h"

#include <sys/types.h>

struct cf_source {
    ssize_t (*read)(void *context, void *buffer, size_t size); /* as read(2) */
    void *context;
    uint64_t size;                         /* 0 if unknown */
    bool (*wanted)(struct cf_bytes start); /* NULL for anything; asked of the unpacked bytes */
    const struct cf_progress *progress;    /* may be NULL */
};

/* Reads the source to its end, and sets the flags of `file`. Gives a descriptor to close. CF_NOT_FOUND if unwanted. */
CF_MUST enum cf_status cf_unpack(struct cf_file *file, const struct cf_source *source, struct cf_error *error,
                                 int *out);
