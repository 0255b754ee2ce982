/* Finds the tracebacks, goroutine profiles and race reports in a log. */
#pragma once

#include "analyzer/text/dump.h"
#include "corefile/input/stream.h"

/* Whether what starts so is a text that can be read as it comes, for cf_file_open_or_stream. */
bool goc_is_plain_text(struct cf_bytes start);

/* Hands each to the sink. CF_NOT_FOUND if there is none; `error` then says what the file is instead. `stream` may be
 * NULL. */
CF_MUST enum cf_status goc_read_dumps(const struct cf_file *file, struct cf_stream *stream,
                                      const struct goc_dump_sink *sink, struct cf_error *error);
