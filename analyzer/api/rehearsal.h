/* Runs a command without output, for the sake of the memory that it reads. */
#pragma once

#include "analyzer/api/handles.h"

/* Unless `thorough`, only the analyses run, and nothing is formatted. Failures are left for the real run to report. */
void goc_rehearse(const char *command, const gocore_options *options, struct goc_target *target, bool thorough);

/* Opens the process that `options` name, for their "purpose". `previous` may be NULL. */
CF_MUST enum cf_status goc_open_live_for(const gocore_options *options, const struct goc_target_options *where,
                                         struct goc_target *previous, struct cf_error *error, struct goc_target **out);
