#include "analyzer/report/sched/threads.h"

static enum cf_status prepare(struct goc_report *report, struct cf_error *error, const void **prepared)
{
    struct goc_target *target = report->target;
    struct goc_threads_view view = { goc_threads(target), target->process };
    view.goroutines_known = target->rt != NULL && !goc_goroutines(target->rt)->incomplete;
    *prepared = view.threads != NULL ? cf_arena_copy(target->query->arena, &view, sizeof view) : NULL;
    enum cf_status status = goc_query_status(target->query);
    if (status == CF_OK && *prepared == NULL)
        status = CF_NO_MEMORY;
    return status == CF_OK ? CF_OK : cf_fail(error, status, "cannot read the threads: %s", cf_status_text(status));
}

const struct goc_section goc_threads_section = { .prepare = prepare,
                                                 .describe = goc_describe_threads,
                                                 .present = goc_present_threads };
