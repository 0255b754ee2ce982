/* The verdicts "exit" and "killed". */
#pragma once

#include "analyzer/report/common/section.h"

/* Adds keys to the record of the crash. */
void goc_describe_ending(struct goc_sink *out, const struct goc_verdict *verdict);

/* The headline, less the message of an exit and the end of the line. */
void goc_say_ending(const struct goc_report *report, struct goc_doc *doc, const struct goc_verdict *verdict);
