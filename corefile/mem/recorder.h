/* Remembers which pages of an address space are read. */
#pragma once

#include "corefile/base/map.h"
#include "corefile/mem/extents.h"
#include "corefile/mem/mem.h"

#include <pthread.h>

struct cf_recorder {
    struct cf_mem_observer next;
    pthread_mutex_t lock;
    struct cf_map pages; /* by number */
    struct cf_arena arena;
};

/* `recorder` must stay where it is for as long as `mem` is read. */
void cf_recorder_init(struct cf_recorder *recorder, struct cf_mem *mem);
void cf_recorder_fini(struct cf_recorder *recorder);

/* The pages read so far, sorted and merged. Those that a binary supplied are left out. */
CF_MUST enum cf_status cf_recorder_extents(struct cf_recorder *recorder, struct cf_extents *out);
