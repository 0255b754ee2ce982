/* Reads saved JSON reports: one, several in a row or on lines, or an array of them. */
#pragma once

#include "analyzer/triage/record.h"
#include "corefile/image/file.h"

/* The record lasts only for the call. */
struct goc_record_sink {
    enum cf_status (*take)(void *context, const struct goc_crash_record *record);
    void *context;
};

/* Hands over a record for each report in `file`, and one with an error for each stretch that is none. */
CF_MUST enum cf_status goc_load_saved(const char *path, const struct cf_file *file, const struct goc_record_sink *sink);
