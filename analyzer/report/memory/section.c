/* Runs the analyses of the `memory` section. */
#include "analyzer/analysis/heap/census.h"
#include "analyzer/report/memory/view.h"

static enum cf_status add_account(struct goc_target *target, struct goc_memory_view *view)
{
    const struct goc_census *census = NULL;
    if (target->process->shrunk)
        cf_damage_remark(target->query->damage, "this core was shrunk, so live objects cannot be told from garbage");
    else
        census = goc_census(target);
    const uint64_t *live_bytes = census != NULL && !census->incomplete ? &census->live.bytes : NULL;
    view->has_account = view->memory->stats != NULL;
    if (view->has_account)
        view->account = goc_account_for(target->rt, view->memory->stats, live_bytes);
    return goc_query_status(target->query);
}

static enum cf_status fill_view(const struct goc_report *report, struct goc_memory_view *view)
{
    view->memory = goc_memory(report->target->rt);
    CF_TRY(goc_query_status(report->target->query));
    if (view->memory == NULL)
        return CF_NO_MEMORY;
    /* The account takes a walk of the heap, which is too slow for a digest. */
    return report->digest ? CF_OK : add_account(report->target, view);
}

static enum cf_status prepare(struct goc_report *report, struct cf_error *error, const void **prepared)
{
    if (report->target->rt == NULL)
        return CF_OK;
    struct goc_memory_view *view = CF_NEW(report->target->query->arena, struct goc_memory_view, 1);
    enum cf_status status = view != NULL ? fill_view(report, view) : CF_NO_MEMORY;
    *prepared = view;
    return status == CF_OK ? CF_OK : cf_fail(error, status, "cannot analyze the memory: %s", cf_status_text(status));
}

const struct goc_section goc_memory_section = { .prepare = prepare,
                                                .describe = goc_describe_memory,
                                                .present = goc_present_memory };
