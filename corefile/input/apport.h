/* The .crash files of Ubuntu's apport: text fields, one of which is the compressed core in base64. */
#pragma once

#include "corefile/image/file.h"

bool cf_is_apport_report(struct cf_bytes start);

/* `progress` may be NULL. */
CF_MUST enum cf_status cf_apport_open_core(const struct cf_file *report, const struct cf_progress *progress,
                                           struct cf_error *error, struct cf_file **out);
