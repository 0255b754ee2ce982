/* What the back end for a format of cores provides. corefile/input/formats.c lists them. */
#pragma once

#include "corefile/base/damage.h"
#include "corefile/image/file.h"
#include "corefile/os/process.h"

struct cf_core_format {
    /* Whether a file that starts so is meant to be such a core, however damaged the rest is. */
    bool (*probe)(struct cf_bytes start);
    /* The least that a file with this start should hold, by its headers; 0 if they cannot be read. */
    uint64_t (*declared_size)(struct cf_bytes start);
    /* Fills in an empty process, which owns `file`. What is wrong but survivable goes to `damage`. */
    enum cf_status (*read)(struct cf_process *process, struct cf_file *file, struct cf_damage *damage,
                           struct cf_error *error);
};
