/* Puts findings in the order of the verdict. */
#pragma once

#include "analyzer/report/findings/kinds/finding.h"

/*
 * Drops each finding that is only about the goroutines and victims of earlier ones, so they must come in the order of
 * the table. Then sorts: a crash that is no symptom, the proven, the likely, a crash that is one, and the possible.
 */
CF_MUST enum cf_status goc_rank_findings(struct cf_arena *arena, struct goc_findings *findings);
