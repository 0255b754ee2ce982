/* Reads from a binary's machine code which locks a printed call holds. */
#pragma once

#include "analyzer/analysis/text_waits/model.h"
#include "analyzer/analysis/waits/code/reader.h"

/* `out->known` stays false unless the binary has that function, with that line at that offset. */
CF_MUST enum cf_status goc_locks_in_code(struct goc_runtime *code, struct goc_code_reader *reader,
                                         const struct goc_call *call, struct goc_call_locks *out);
