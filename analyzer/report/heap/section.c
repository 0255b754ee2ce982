/* Runs the analyses that the `heap` section was asked for. */
#include "analyzer/analysis/crash/out_of_memory.h"
#include "analyzer/analysis/heap/dominator_tree.h"
#include "analyzer/report/heap/view.h"

enum {
    USUAL_PATHS = 10
};

static enum cf_status add_suspects(const struct goc_report *report, struct goc_heap_view *view)
{
    struct goc_target *target = report->target;
    CF_TRY(goc_find_suspects(target, &view->suspects));
    if (view->growth != NULL)
        CF_TRY(goc_compare_suspects(target, &view->suspects, report->options->base));
    return goc_find_waste(target->query, view->suspects.spanning, report->options->all, &view->waste);
}

static enum cf_status add_tree(const struct goc_report *report, struct goc_heap_view *view)
{
    CF_TRY(goc_dominator_tree(report->target, &view->tree));
    return view->growth != NULL ? goc_tree_growth(report->target, view->tree, report->options->base, &view->tree_growth)
                                : CF_OK;
}

static enum cf_status add_paths(const struct goc_report *report, struct cf_error *error, struct goc_heap_view *view)
{
    struct goc_paths *paths = CF_NEW(report->query->arena, struct goc_paths, 1);
    view->paths = paths;
    size_t most = goc_heap_rows(report, SIZE_MAX, USUAL_PATHS);
    return paths != NULL ? goc_find_paths(report->query, view->census, report->options->path, most, error, paths)
                         : CF_NO_MEMORY;
}

static enum cf_status fill_view(const struct goc_report *report, struct cf_error *error, struct goc_heap_view *view)
{
    const struct goc_report_options *options = report->options;
    struct goc_target *target = report->target;
    view->shrunk = target->process->shrunk;
    view->census = goc_census(target);
    if (view->census == NULL)
        return goc_query_status(target->query);
    view->has_dwarf = goc_types_have_dwarf(target->rt->types);
    const struct goc_verdict *verdict = report->snapshot.verdict;
    view->explains_death = verdict != NULL && (goc_ran_out_of_memory(verdict) || verdict->ending.for_memory);
    if (options->base != NULL)
        CF_TRY(goc_heap_growth(target, view->census, options->base, &view->growth));
    if (options->path != NULL)
        CF_TRY(add_paths(report, error, view));
    if (options->tree || report->pictures)
        CF_TRY(add_tree(report, view));
    return add_suspects(report, view);
}

static enum cf_status prepare(struct goc_report *report, struct cf_error *error, const void **prepared)
{
    struct goc_heap_view *view = CF_NEW(report->target->query->arena, struct goc_heap_view, 1);
    enum cf_status status = view != NULL ? fill_view(report, error, view) : CF_NO_MEMORY;
    *prepared = view;
    if (status == CF_OK || status == CF_USAGE)
        return status;
    return cf_fail(error, status, "cannot analyze the heap: %s", cf_status_text(status));
}

const struct goc_section goc_heap_section = { .prepare = prepare,
                                              .describe = goc_describe_heap,
                                              .present = goc_present_heap };
