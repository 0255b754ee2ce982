/* Finds the tracebacks, goroutine profiles and race reports in a log. */
#pragma once

#include "analyzer/text/dump.h"
#include "corefile/image/file.h"

/* Hands each to the sink. CF_NOT_FOUND if there is none; `error` then says what the file is instead. */
CF_MUST enum cf_status goc_read_dumps(const struct cf_file *file, const struct goc_dump_sink *sink,
                                      struct cf_error *error);
