/* Whether a file is the one that a process had loaded, and where it was. */
#pragma once

#include "analyzer/target/cache.h"
#include "analyzer/target/target.h"

struct goc_fit {
    enum goc_match match;
    cf_addr bias;
    bool impossible;    /* it is for another system or CPU, so --force cannot help */
    const char *reason; /* why it differs; it follows "... is not the core's binary: " */
};

/* By build ID where the process has kept one, else by the Go data that it has kept. Call it before backing. */
struct goc_fit goc_fit_file(struct goc_target *target, struct goc_binary_cache *cache, struct goc_cached_file *cached,
                            const struct goc_loaded *loaded);

/* The sentence that shows both sides' build IDs. */
const char *goc_explain_ids(struct cf_arena *arena, const struct cf_build_ids *wanted,
                            const struct cf_build_ids *found);
