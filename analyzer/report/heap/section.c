/* Runs the analyses that the `heap` section was asked for. */
#include "analyzer/analysis/heap/dominator_tree.h"
#include "analyzer/report/heap/view.h"

enum {
    USUAL_PATHS = 10
};

static enum cf_status fill_view(const struct goc_report *report, struct goc_heap_view *view)
{
    const struct goc_report_options *options = report->options;
    struct goc_target *target = report->target;
    view->shrunk = target->process->shrunk;
    view->census = goc_census(target);
    if (view->census == NULL)
        return goc_query_status(target->query);
    view->has_dwarf = goc_types_have_dwarf(target->rt->types);
    if (options->tree)
        CF_TRY(goc_dominator_tree(target, &view->tree));
    if (options->path != NULL) {
        size_t most = goc_heap_rows(report, SIZE_MAX, USUAL_PATHS);
        struct goc_paths *paths = CF_NEW(target->query->arena, struct goc_paths, 1);
        CF_TRY(paths != NULL ? goc_find_paths(target->query, view->census, options->path, most, paths) : CF_NO_MEMORY);
        view->paths = paths;
    }
    return options->base != NULL ? goc_heap_growth(target, view->census, options->base, &view->growth) : CF_OK;
}

static enum cf_status prepare(struct goc_report *report, struct cf_error *error, const void **prepared)
{
    struct goc_heap_view *view = CF_NEW(report->target->query->arena, struct goc_heap_view, 1);
    enum cf_status status = view != NULL ? fill_view(report, view) : CF_NO_MEMORY;
    *prepared = view;
    if (status == CF_USAGE)
        return cf_fail(error, status, "%s is not an address; --path takes one such as 0xc000010000, or a type's name",
                       report->options->path);
    return status == CF_OK ? CF_OK : cf_fail(error, status, "cannot analyze the heap: %s", cf_status_text(status));
}

const struct goc_section goc_heap_section = { .prepare = prepare,
                                              .describe = goc_describe_heap,
                                              .present = goc_present_heap };
