/* Bundles: a tar or zip file that holds a core, perhaps with its binary and libraries. */
#pragma once

#include "corefile/base/output.h"
#include "corefile/image/file.h"

/* Gives the one core in the archive, with the executables and libraries as its members. `progress` may be NULL. */
CF_MUST enum cf_status cf_archive_open_core(const struct cf_file *archive, const struct cf_progress *progress,
                                            struct cf_error *error, struct cf_file **out);

/* Whether a file of this name, which may be NULL, is to be an archive. */
bool cf_names_archive(const char *path);

struct cf_archive_entry {
    const char *name;
    struct cf_bytes bytes;
    bool executable;
};

/* Writes the kind of archive that `path` names. */
CF_MUST enum cf_status cf_archive_write(const char *path, const struct cf_archive_entry *entries, size_t count,
                                        struct cf_output *output, struct cf_error *error);
