/* Keeps an output from replacing an input. */
#pragma once

#include "analyzer/api/handles.h"

/*
 * CF_USAGE if `path`, the value of `option`, is a program, a library or a source file. Which of those a question will
 * read is not known before it ends, so none is ever replaced. `path` may be NULL.
 */
CF_MUST enum cf_status goc_spare_programs(const char *option, const char *path, struct cf_error *error);

/* The same for the option "output", which must not be a file that `target` (may be NULL) or `options` name either. */
CF_MUST enum cf_status goc_spare_inputs(const gocore_options *options, const struct goc_target *target,
                                        struct cf_error *error);
