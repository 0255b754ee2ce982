/* Runs a report without output, for the sake of the memory that it reads. */
#pragma once

#include "analyzer/report/compose/compose.h"

FILE *goc_open_nowhere(void);

/* Failures are left for the real run to report. */
void goc_rehearse_report(struct goc_report *report, unsigned wanted);
