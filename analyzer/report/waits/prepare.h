/* Builds the section's view. Of this folder, only this reads the target. */
#pragma once

#include "analyzer/report/common/section.h"

/* The `prepare` of the section. Without a runtime there is no view. */
CF_MUST enum cf_status goc_prepare_waits(struct goc_report *report, struct cf_error *error, const void **out);
