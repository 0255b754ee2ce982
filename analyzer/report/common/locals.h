/* Arguments and locals, within the stacks that other sections show. */
#pragma once

#include "analyzer/report/common/section.h"
#include "analyzer/snapshot/goroutine.h"
#include "analyzer/snapshot/variables.h"
#include "analyzer/values/format/format.h"

/* `limits`, with --depth and --length applied. */
struct goc_format_limits goc_chosen_limits(const struct goc_report_options *options, struct goc_format_limits limits);

/* For `prepare`. Without DWARF they give raw words. Without memory or a goroutine, the variables stay unknown. */
CF_MUST enum cf_status goc_prepare_call_variables(const struct goc_report *report,
                                                  const struct goc_goroutine *goroutine, const struct goc_call *call,
                                                  struct goc_call_variables *out);
CF_MUST enum cf_status goc_prepare_stack_variables(const struct goc_report *report,
                                                   const struct goc_goroutine *goroutine,
                                                   const struct goc_call_variables **out);

/* Where they are unknown: null, or nothing. */
void goc_describe_variables(struct goc_sink *out, const char *key, const struct goc_call_variables *variables);
void goc_describe_argument_words(struct goc_sink *out, const struct goc_call_variables *variables);
void goc_present_variables(const struct goc_report *report, struct goc_doc *doc, const struct goc_call *call,
                           const struct goc_call_variables *variables);

/* As goc_describe_stack and goc_present_stack_top, with the `variables` of each call unless that is NULL. */
void goc_describe_stack_with(struct goc_sink *out, const struct goc_stack *stack,
                             const struct goc_call_variables *variables);
void goc_present_stack_with(const struct goc_report *report, struct goc_doc *doc, const struct goc_stack *stack,
                            const struct goc_call_variables *variables, size_t most);
