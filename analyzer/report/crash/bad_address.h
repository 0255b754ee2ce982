/* What the verdict says of the address that faulted or that the runtime complained of, and of where it came from. */
#pragma once

#include "analyzer/report/crash/view.h"

CF_MUST enum cf_status goc_prepare_bad_address(const struct goc_report *report, struct goc_crash_view *view);

/* Keys of the record "crash". */
void goc_describe_bad_address(struct goc_sink *out, const struct goc_crash_view *view);
void goc_present_bad_address(const struct goc_report *report, struct goc_doc *doc, const struct goc_crash_view *view);

/* NULL if `pointer` is, or if it has two names. */
static inline const char *goc_sure_expression(const struct goc_nil_pointer *pointer)
{
    return pointer != NULL && !pointer->ambiguous ? pointer->expression : NULL;
}

/* Starts a line with its name, or with both. */
void goc_say_expression(struct goc_doc *doc, const struct goc_nil_pointer *pointer);
