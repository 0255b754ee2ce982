/* Reads from a function's source, as gofmt lays it out, which locks it holds at a line. */
#pragma once

#include "analyzer/analysis/text_waits/model.h"

/* `source_dir` may be NULL. `out->known` stays false if the file is not there. */
CF_MUST enum cf_status goc_locks_in_source(struct cf_arena *arena, const struct goc_location *location,
                                           const char *source_dir, struct goc_call_locks *out);
