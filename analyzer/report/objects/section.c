#include "analyzer/analysis/print/print.h"
#include "analyzer/report/common/locals.h"
#include "analyzer/report/objects/view.h"

enum {
    ROWS_IN_TEXT = 20
};

static struct goc_format_limits limits_for(const struct goc_report *report)
{
    static const struct goc_format_limits in_text = { .depth = 1, .length = 3, .text = 40, .total = 60 };
    static const struct goc_format_limits by_default = { .depth = 1, .length = 8, .text = 256, .total = 64 };
    static const struct goc_format_limits named = { .depth = 3, .length = 64, .text = 1024, .total = 1024 };
    const struct goc_report_options *options = report->options;
    bool is_named = options->fields != NULL || options->group_by != NULL;
    if (!report->json)
        return goc_chosen_limits(options, is_named ? goc_brief_limits : in_text);
    return goc_chosen_limits(options, is_named ? named : by_default);
}

static enum cf_status prepare(struct goc_report *report, struct cf_error *error, const void **view)
{
    const struct goc_report_options *options = report->options;
    if (options->fields != NULL && options->group_by != NULL)
        return cf_fail(error, CF_USAGE, "--fields does not go with --group-by, which lists groups and not objects");
    struct goc_object_request request = {
        .type = options->type,
        .where = options->where,
        .fields = options->fields,
        .group_by = options->group_by,
        .garbage = options->garbage,
        .by_retained = options->sort == GOC_SORT_RETAINED,
        .most = options->top > 0               ? (uint64_t)options->top
                : report->json || options->all ? UINT64_MAX
                                               : ROWS_IN_TEXT,
        .as_data = report->json,
        .without_values = options->redact,
        .limits = limits_for(report),
        .resolve = goc_resolve_global,
        .context = &(struct goc_global_scope){ report->target, options->type, error },
    };
    struct goc_object_table *table = CF_NEW(report->query->arena, struct goc_object_table, 1);
    *view = table;
    return table != NULL ? goc_tabulate_objects(report->target, &request, error, table) : CF_NO_MEMORY;
}

const struct goc_section goc_objects_section = { prepare, goc_describe_objects, goc_present_objects };
