/* The view of the goroutines' section, which json.c describes and text.c presents. */
#pragma once

#include "analyzer/analysis/goroutines/comparison.h"
#include "analyzer/analysis/goroutines/selection.h"
#include "analyzer/analysis/goroutines/spawn_tree.h"
#include "analyzer/report/common/section.h"

struct goc_goroutines_view {
    const struct goc_goroutine_list *list; /* NULL without GOC_HAS_GOROUTINES */
    struct goc_selection selection;
    struct goc_comparison comparison; /* with --base */
    struct goc_spawn_node spawn_tree; /* without children unless it is shown */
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

/* The key "goroutines": their ids, or null if they have none. */
void goc_describe_members(struct goc_sink *out, const struct goc_goroutine *const *goroutines, size_t count);

void goc_describe_comparison(struct goc_sink *out, const struct goc_comparison *comparison);
void goc_present_comparison(const struct goc_report *report, const struct goc_comparison *comparison,
                            struct goc_doc *doc);
void goc_describe_spawn_tree(struct goc_sink *out, const char *key, const struct goc_spawn_node *parent);
void goc_present_spawn_tree(const struct goc_report *report, const struct goc_spawn_node *root, struct goc_doc *doc);
