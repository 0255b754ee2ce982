/* A running Linux process as a cf_process. */
#pragma once

#include "corefile/live/pause.h"
#include "corefile/mem/extents.h"
#include "corefile/os/process.h"

struct cf_capture {
    bool pause;
    bool everything;    /* copy all resident memory at once; else pages are fetched as they are read */
    bool for_core_file; /* leave out what the process has marked as not to be dumped */
    const struct cf_extents *likely_pages; /* copied at once; may be NULL */
    /* Runs before the pause ends, so that all it reads is of one moment. May be NULL. */
    enum cf_status (*read)(void *context);
    /*
     * For a process whose memory may vanish while it is copied. With `everything`, it runs once the small mappings are
     * copied; it may read the process, and call cf_live_copy for what should come next. May be NULL.
     */
    void (*copy_first)(void *context);
    void *context;
    const char *directory; /* for a copy that is too large for memory; NULL for the temporary one */
};

/* Checks the permission. The process has no threads and no memory until it is captured. */
CF_MUST enum cf_status cf_live_open(int64_t pid, struct cf_error *error, struct cf_process **out);

/* Paths that stay good until the process is closed, also if it ends. */
struct cf_live_files {
    const char *executable;
    const char *root; /* NULL if it is gocore's own */
    bool is_named;    /* `executable` is the name under which anyone finds it */
};

const struct cf_live_files *cf_live_files(const struct cf_process *process);

/* Whether the executable has a section of that name. */
bool cf_live_has_section(const struct cf_process *process, const char *name);

/* For a tracer that holds the process: reads its threads now. The capture then needs no pause, and may be a fork's. */
CF_MUST enum cf_status cf_live_read_held(struct cf_process *process, const struct cf_pause *pause);

/* Whether a copy of everything would go to disk. */
bool cf_live_needs_disk(const struct cf_process *process);

/* Once per process. */
CF_MUST enum cf_status cf_live_capture(struct cf_process *process, const struct cf_capture *capture,
                                       struct cf_error *error);

/* For `copy_first`. The pages are merged. */
CF_MUST enum cf_status cf_live_copy(struct cf_process *process, const struct cf_extents *pages);

bool cf_live_has_ended(const struct cf_process *process);

/* Bytes of its own that the process has in memory or in swap. */
uint64_t cf_live_resident_size(const struct cf_process *process);

/* The pages that have been copied so far, merged. */
const struct cf_extents *cf_live_copied_pages(struct cf_process *process);

/* Writable pages that are fetched from now on are late. `report` is called at every read of one, not only the first. */
void cf_live_watch_late_reads(struct cf_process *process, void (*report)(void *context), void *context);
