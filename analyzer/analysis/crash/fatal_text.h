/* The message of a fatal error. */
#pragma once

#include "analyzer/runtime/access/runtime.h"
#include "analyzer/snapshot/verdict.h"

/* Sets the verdict's message and detail. `thread` is the one that throws, or NULL. Lost text is noted as damage. */
CF_MUST enum cf_status goc_find_fatal_text(struct goc_runtime *rt, const struct cf_thread *thread,
                                           struct goc_verdict *verdict);
