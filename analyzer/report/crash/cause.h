/* What the program's values add to a verdict: the nil pointer, the panic's errors, the map that was raced for. */
#pragma once

#include "analyzer/report/crash/view.h"

/* Keys of the record "crash", and of one of its panics. */
void goc_describe_cause(struct goc_sink *out, const struct goc_crash_view *view);
void goc_describe_panic_value(struct goc_sink *out, const struct goc_error_chain *chain);

void goc_present_cause(const struct goc_report *report, struct goc_doc *doc, const struct goc_crash_view *view);
