/* A local copy of a running process's memory, filled as it is read or ahead of that. */
#pragma once

#include "corefile/live/procfs.h"
#include "corefile/mem/extents.h"
#include "corefile/mem/mem.h"

#include <pthread.h>

/* A process's memory, opened. */
struct cf_remote {
    int pid;     /* of one of its threads */
    int memory;  /* /proc/PID/mem */
    int pagemap; /* -1 where the kernel has none */
    size_t page_size;
};

struct cf_mirror {
    struct cf_remote remote;
    CF_VEC(struct cf_region) regions; /* as a core of the kernel's would have them */
    struct cf_extents copied;
    void (*on_late_read)(void *context); /* if set, pages that are fetched from then on count as late */
    void *late_read_context;

    struct cf_extents filled; /* memory that has contents without having been touched */
    uint8_t *bytes;
    size_t size;
    uint8_t *present; /* a byte per page: absent, copied, or copied late */
    int file;         /* behind `bytes`, or -1 if they are in memory */
    int direct_file;  /* the same, past the page cache; -1 if that cannot be had */
    uint8_t *buffer;  /* on the way to the file */
    pthread_mutex_t lock;
    struct cf_arena arena;
};

/* The copy goes to `file`, which is borrowed and emptied, or to memory if that is -1. Always call cf_mirror_fini. */
CF_MUST enum cf_status cf_mirror_init(struct cf_mirror *mirror, struct cf_remote remote,
                                      const struct cf_mappings *mappings, int file);
void cf_mirror_fini(struct cf_mirror *mirror);

/* Fetches what an address space made of `regions` reads. */
struct cf_mem_observer cf_mirror_observer(struct cf_mirror *mirror);

/* All pages that may hold anything but zeros. */
CF_MUST enum cf_status cf_mirror_resident(struct cf_mirror *mirror, struct cf_extents *out);

/* Makes room for these pages now, so that copying them is quick. */
CF_MUST enum cf_status cf_mirror_reserve(struct cf_mirror *mirror, const struct cf_extents *pages);

/* Whether the kernel has begun to take back a killed process's memory, so that `resident` may lack pages. */
bool cf_mirror_is_reaped(struct cf_mirror *mirror, const struct cf_extents *resident);

/* Takes the uncopied ones of `pages` out of `regions`, where they would read as zeros, and adds up their size. */
CF_MUST enum cf_status cf_mirror_drop_uncopied(struct cf_mirror *mirror, const struct cf_extents *pages,
                                               uint64_t *size);

/* Pages that cannot be read, or were copied before, are passed over. CF_NOT_FOUND if the process has ended. */
CF_MUST enum cf_status cf_mirror_copy(struct cf_mirror *mirror, const struct cf_extents *pages);
