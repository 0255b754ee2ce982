/* Writes cores: small ones, and those of running processes. */
#pragma once

#include "analyzer/report/common/section.h"

/* Reads all that a small core is to hold: what the usual reports need with the `defaults`, and what debuggers need. */
void goc_read_for_shrink(struct goc_target *target, const struct goc_report_options *defaults);

/* The target must have been opened to record its pages. `path` NULL is standard output, here and below. */
CF_MUST enum cf_status goc_shrink(struct goc_target *target, const struct goc_report_options *defaults,
                                  const char *path, struct cf_error *error);

/* The target must be a running process that was copied whole. */
CF_MUST enum cf_status goc_dump(struct goc_target *target, const char *path, struct cf_error *error);
