/* Opens a core and its binaries as a target. */
#pragma once

#include "analyzer/target/cache.h"
#include "analyzer/target/target.h"

struct goc_target_options {
    const char *paths[2]; /* the core and the binary, in either order; NULL where left out */
    struct cf_file *core; /* a core that is open already; it is taken over, also on failure */
    struct goc_log *text; /* or a text that has been read, likewise */
    int64_t pid;          /* a live process instead, if not 0 */
    bool no_stop;
    struct cf_process *process; /* one that is already open, instead; it is taken over only on success */
    bool records_pages;
    const char *sysroot;
    const char *debug_file;
    const char *binaries; /* a directory to search by build ID */
    bool debuginfod;
    bool force;
    int64_t jobs;                   /* the most threads to use; 0 is as 1 */
    struct goc_binary_cache *cache; /* may be NULL */
    struct cf_progress progress;
};

CF_MUST enum cf_status goc_target_open(const struct goc_target_options *options, struct cf_error *error,
                                       struct goc_target **out);
void goc_target_close(struct goc_target *target);

/* `path`, the value of `option`, may be NULL. */
CF_MUST enum cf_status goc_check_directory(const char *option, const char *path, struct cf_error *error);
