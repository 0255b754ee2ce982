/* Which program a report is about, how it was built and how it was started: the `target` of every report. */
#pragma once

#include "analyzer/report/common/section.h"

/* The executable's base name; NULL if unknown. */
const char *goc_program_name(const struct goc_target *target);

void goc_describe_target(struct goc_sink *out, struct goc_target *target, bool environment);
void goc_present_target(struct goc_doc *doc, struct goc_target *target, bool environment);
