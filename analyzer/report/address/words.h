/* An address as the verdict and `gocore address` show it. */
#pragma once

#include "analyzer/analysis/address/model.h"
#include "analyzer/report/common/section.h"

/* An ADDRESS, or null. Unless `known`, only its kind is. */
void goc_describe_address(struct goc_sink *out, const char *key, const struct goc_address *address, bool known);

/* A line that says what is there, and indented ones with what else is known of it. `indent` is in spaces. */
void goc_present_address(const struct goc_report *report, struct goc_doc *doc, const struct goc_address *address,
                         int indent);

/* At most `most` lines, each of which starts with `lead`. */
void goc_present_referrers(struct goc_doc *doc, const struct goc_address *address, const char *lead, size_t most);
