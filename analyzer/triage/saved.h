/* Reads saved JSON reports: one, several in a row or on lines, or an array of them. */
#pragma once

#include "analyzer/triage/record.h"

/* Adds a record for each report in `file`, and one with an error for each stretch that is none. */
CF_MUST enum cf_status goc_load_saved(struct cf_arena *arena, const char *path, struct cf_bytes file,
                                      struct goc_crash_records *records);
