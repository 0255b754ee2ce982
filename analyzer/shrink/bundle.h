/* One archive with all that a reader needs: the small core, its binaries, and the libraries that stacks are in. */
#pragma once

#include "analyzer/target/target.h"
#include "corefile/base/output.h"
#include "corefile/mem/extents.h"

/* `path` is the name of `output`, and tells the kind of archive. */
CF_MUST enum cf_status goc_write_bundle(struct goc_target *target, const struct cf_extents *pages, const char *path,
                                        struct cf_output *output, struct cf_error *error);
