/* Writes contexts and the types of readable.h as what they stand for. Nothing is written on failure. */
#pragma once

#include "analyzer/values/format/formatter.h"

CF_MUST enum cf_status goc_write_context(struct goc_formatter *f, struct goc_value value);

/* False for other types, and for a value that cannot be read as a whole. */
bool goc_write_readable(struct goc_formatter *f, struct goc_value value);
