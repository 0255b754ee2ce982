/* Writes a process as an ELF core. */
#pragma once

#include "corefile/base/output.h"
#include "corefile/image/file.h"
#include "corefile/mem/extents.h"
#include "corefile/os/process.h"

enum cf_core_kind {
    CF_CORE_SPARSE,     /* memory outside the given pages is zeros */
    CF_CORE_COMPRESSED, /* the same, compressed with zstd */
    CF_CORE_SHRUNK      /* it is left out, and the file is compressed */
};

/* `pages` are merged, and were read or copied before. `progress` may be NULL. */
CF_MUST enum cf_status cf_write_core(const struct cf_process *process, const struct cf_extents *pages,
                                     enum cf_core_kind kind, const struct cf_progress *progress,
                                     struct cf_output *output, struct cf_error *error);
