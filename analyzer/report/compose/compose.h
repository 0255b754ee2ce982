/* Runs a report's sections and writes them, with what every report has: its schema, its target and its warnings. */
#pragma once

#include "analyzer/report/common/section.h"
#include "analyzer/write/writer.h"

enum {
    GOC_SCHEMA = 1
};

struct goc_format {
    const struct goc_writer *writer; /* NULL for JSON */
    bool one_line;
    bool color;
};

/* Runs the analyses of the report, and those that tell whether any of `fail_on` holds. */
CF_MUST enum cf_status goc_report_prepare(struct goc_report *report, unsigned fail_on, struct cf_error *error);

/* Prepares the report only for the memory that this reads. A failure is left for the real run to report. */
static inline void goc_report_prefetch(struct goc_report *report, unsigned fail_on)
{
    struct cf_error unused;
    enum cf_status status = goc_report_prepare(report, fail_on, &unused);
    (void)status;
}

/* Reads no target memory. The stream keeps its own errors. */
CF_MUST enum cf_status goc_report_write(const struct goc_report *report, const struct goc_format *format, FILE *stream,
                                        struct cf_error *error);

/* The start and the end of any report in JSON. Ending closes the sink. */
CF_MUST enum cf_status goc_begin_report(FILE *stream, struct goc_sink_options options, struct goc_sink **out);
CF_MUST enum cf_status goc_end_report(struct goc_sink *out, const struct cf_damage *damage);

/* The warnings with indexes in [from, to). */
void goc_present_warnings(struct goc_doc *doc, const struct cf_damage *damage, size_t from, size_t to);
