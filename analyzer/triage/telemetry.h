/* A triage as a Go telemetry report. It is only ever written, never sent. */
#pragma once

#include "analyzer/triage/triage.h"
#include "analyzer/triage/upload_config.h"

/* `config` may be NULL. The stream keeps its own errors. */
CF_MUST enum cf_status goc_write_telemetry(const struct goc_triage *triage, const struct goc_upload_config *config,
                                           FILE *stream);
