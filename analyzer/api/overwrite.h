/* Keeps the option "output" from replacing an input. */
#pragma once

#include "analyzer/api/handles.h"

/*
 * CF_USAGE if the output is a file that `target` (may be NULL) or `options` name. Which programs, libraries and source
 * files a question will read is not known before it ends, so none of those is ever replaced.
 */
CF_MUST enum cf_status goc_spare_inputs(const gocore_options *options, const struct goc_target *target,
                                        struct cf_error *error);
