/* Reads from a process what its runtime would print as a traceback. */
#pragma once

#include "analyzer/export/traceback.h"
#include "analyzer/target/target.h"

/* Needs `target->rt`. The result is in the question's arena. With `redact`, no arguments are read. */
CF_MUST enum cf_status goc_read_traceback(struct goc_target *target, bool redact, struct goc_traceback *out);
