/* What triage needs to know of a crash. */
#pragma once

#include "analyzer/report/common/section.h"

/* Adds "signature", "signature_parts" and "stack_counter" to the open record. */
void goc_describe_crash_signature(struct goc_sink *out, struct goc_target *target);
