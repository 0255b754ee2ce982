/* Stacks as Sentry has them: outermost call first, with the program's own code marked. */
#pragma once

#include "analyzer/report/common/section.h"

/* Adds the key "stacktrace", unless `stack` is NULL or empty. */
void goc_put_sentry_stack(const struct goc_report *report, struct goc_sink *out, const struct goc_stack *stack);
