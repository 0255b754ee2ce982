/* A process that hung has no death to be signed by, so it is signed by its top finding. */
#pragma once

#include "analyzer/report/common/section.h"

/*
 * Without a hash if the process crashed, has a deadlock or has no finding: then goc_sign_crash has the answer. It is
 * that of a plain `analyze`, whatever the options of the question.
 */
CF_MUST enum cf_status goc_sign_top_finding(struct goc_target *target, struct goc_signature *out);

/* Sets `hang_signature` of a report that has been prepared, if it is going to show one. */
CF_MUST enum cf_status goc_sign_report(struct goc_report *report, struct cf_error *error);

/* That of the top finding, or else goc_crash_signature. It lasts as long as the target. */
struct goc_signature goc_bucket_signature(struct goc_target *target);
