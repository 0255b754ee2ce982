/* The block that `go version -m` reads. */
#pragma once

#include "analyzer/binary/binary.h"
#include "corefile/mem/mem.h"

/* CF_NOT_FOUND if the file has none. */
CF_MUST enum cf_status goc_build_info_read(const struct cf_image *image, struct cf_arena *arena,
                                           struct goc_build_info *out);

/* The same from a process, in which the file was loaded from `start` to `end`. */
CF_MUST enum cf_status goc_build_info_find(const struct cf_mem *mem, cf_addr start, cf_addr end, struct cf_arena *arena,
                                           struct goc_build_info *out);
