/* The verdict as an event of Sentry's protocol. */
#pragma once

#include "analyzer/report/common/section.h"

/* `report` is that of `analyze`, prepared for JSON. It reads no target memory. */
CF_MUST enum cf_status goc_write_sentry_event(const struct goc_report *report, FILE *stream);
