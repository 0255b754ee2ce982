/* The waits of a text, with the likely holders of its locks. */
#pragma once

#include "analyzer/analysis/text_waits/model.h"
#include "analyzer/target/target.h"

/* In the question's arena. `source_dir` may be NULL. */
CF_MUST enum cf_status goc_find_text_waits(struct goc_target *target, const char *source_dir,
                                           struct goc_text_waits *out);
