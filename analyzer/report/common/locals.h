/* Arguments and locals, within the stacks that other sections show. */
#pragma once

#include "analyzer/extract/stacks.h"
#include "analyzer/report/common/section.h"
#include "analyzer/values/format/format.h"

/* `limits`, with --depth and --length applied. */
struct goc_format_limits goc_chosen_limits(const struct goc_report_options *options, struct goc_format_limits limits);

/* Warns if --locals was given in vain. */
void goc_prepare_locals(const struct goc_report *report);
bool goc_shows_locals(const struct goc_report *report);

/* As goc_describe_stack and goc_present_stack_top, with the variables of each frame if they are asked for. */
void goc_describe_goroutine_stack(const struct goc_report *report, struct goc_sink *out, const struct goc_g *g);
void goc_present_goroutine_stack(const struct goc_report *report, struct goc_doc *doc, const struct goc_g *g,
                                 size_t most);

/* The variables of one call, which may be NULL as may `g`. Where they are unknown: null, or nothing. */
void goc_describe_locals(const struct goc_report *report, struct goc_sink *out, const char *key, const struct goc_g *g,
                         const struct goc_call *call);
void goc_present_locals(const struct goc_report *report, struct goc_doc *doc, const struct goc_g *g,
                        const struct goc_call *call);
