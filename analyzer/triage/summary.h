/* The report of a triage. */
#pragma once

#include "analyzer/report/compose/compose.h"
#include "analyzer/triage/triage.h"

/* The buckets; or, in a one-line format, a line for each core. The stream keeps its own errors. */
CF_MUST enum cf_status goc_write_triage(const struct goc_triage *triage, const struct goc_report_options *options,
                                        const struct goc_format *format, FILE *stream);
