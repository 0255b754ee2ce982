/* What the Error method would give, for the runtime's errors and the standard library's common ones. */
#pragma once

#include "analyzer/runtime/access/value.h"
#include "corefile/base/text.h"

/* Appends nothing on failure. CF_UNSUPPORTED if the text depends on code that is not known here. */
CF_MUST enum cf_status goc_append_error(struct goc_value error, struct cf_text *out);

/* Appends a string's text, as goc_read_string gives it. */
CF_MUST enum cf_status goc_append_string(struct goc_value string, struct cf_text *out);
