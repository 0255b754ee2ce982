/* The block that `go version -m` reads. */
#pragma once

#include "analyzer/binary/binary.h"

/* CF_NOT_FOUND if the file has none. */
CF_MUST enum cf_status goc_build_info_read(const struct cf_elf *elf, struct cf_arena *arena,
                                           struct goc_build_info *out);
