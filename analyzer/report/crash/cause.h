/* What the program's values add to a verdict: the nil pointer, the panic's errors, the map that was raced for. */
#pragma once

#include "analyzer/analysis/crash/verdict.h"
#include "analyzer/report/common/section.h"

CF_MUST enum cf_status goc_prepare_cause(struct goc_target *target, const struct goc_verdict *verdict);

/* Keys of the record "crash", and of one of its panics. */
void goc_describe_cause(const struct goc_report *report, struct goc_sink *out);
void goc_describe_panic_value(const struct goc_report *report, struct goc_sink *out, const struct goc_panic *panic);

void goc_present_cause(const struct goc_report *report, struct goc_doc *doc);
