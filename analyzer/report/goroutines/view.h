/* The view of the goroutines' section, which json.c describes and text.c presents. */
#pragma once

#include "analyzer/analysis/goroutines/selection.h"
#include "analyzer/report/common/section.h"

struct goc_goroutines_view {
    const struct goc_goroutine_list *list; /* NULL without GOC_HAS_GOROUTINES */
    struct goc_selection selection;
    bool filtered;
    bool with_variables;
    struct cf_map variables; /* by goc_goroutine: the goc_call_variables of each call of its stack */
    struct cf_map contexts;  /* by goc_goroutine: its goc_flat_context for JSON, and else its text */

    /* What the text makes of the selection. */
    CF_VEC(const struct goc_stack_group *) shown;
    size_t members_shown; /* the most of each group, if `with_variables` */
    size_t groups_left_out;
    size_t left_out; /* goroutines, as is the next */
    size_t folded;   /* the runtime's, which need --all */
};

void goc_describe_goroutines(const struct goc_report *report, const void *prepared, struct goc_sink *out);
void goc_present_goroutines(const struct goc_report *report, const void *prepared, struct goc_doc *doc);
