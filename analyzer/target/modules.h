/* Finds, checks and maps the executable and the libraries that hold Go code. */
#pragma once

#include "analyzer/target/cache.h"
#include "analyzer/target/target.h"

/*
 * Fills the target's program, its DWARF and what it says of the binary. `given` is the user's binary, or NULL. Only a
 * file of the user's that does not fit is an error; what cannot be found becomes a warning.
 */
CF_MUST enum cf_status goc_load_modules(struct goc_target *target, bool force, struct goc_binary_cache *cache,
                                        struct goc_cached_file *given, struct goc_cached_file *debug_file,
                                        struct cf_error *error);
