/* A running Linux process as a cf_process. */
#pragma once

#include "corefile/mem/extents.h"
#include "corefile/os/process.h"

struct cf_capture {
    bool pause;
    bool everything;    /* copy all resident memory at once; else pages are fetched as they are read */
    bool for_core_file; /* leave out what the process has marked as not to be dumped */
    const struct cf_extents *likely_pages; /* copied at once; may be NULL */
    /* Runs before the pause ends, so that all it reads is of one moment. May be NULL. */
    enum cf_status (*read)(void *context);
    void *context;
};

/* Checks the permission. The process has no threads and no memory until it is captured. */
CF_MUST enum cf_status cf_live_open(int64_t pid, struct cf_error *error, struct cf_process **out);

/* Once per process. */
CF_MUST enum cf_status cf_live_capture(struct cf_process *process, const struct cf_capture *capture,
                                       struct cf_error *error);

/* Bytes of its own that the process has in memory or in swap. */
uint64_t cf_live_resident_size(const struct cf_process *process);

/* The pages that have been copied so far, merged. */
const struct cf_extents *cf_live_copied_pages(struct cf_process *process);

/* Writable pages that are fetched from now on are late. `report` is called at every read of one, not only the first. */
void cf_live_watch_late_reads(struct cf_process *process, void (*report)(void *context), void *context);
