/* A log or a goroutine profile as a target. It has a snapshot, but no process and no runtime. */
#pragma once

#include "analyzer/target/cache.h"
#include "analyzer/target/target.h"

/* `target->text` is set. `binary` may be NULL. */
CF_MUST enum cf_status goc_open_text_target(struct goc_target *target, struct goc_binary_cache *cache,
                                            struct goc_cached_file *binary, struct cf_error *error);

/* Fails if the target is a text. `what` names the command or option. */
CF_MUST enum cf_status goc_require_core(const struct goc_target *target, const char *what, struct cf_error *error);
