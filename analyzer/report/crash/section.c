/* Prepares the verdict's section. */
#include "analyzer/analysis/crash/labels.h"
#include "analyzer/analysis/crash/out_of_memory.h"
#include "analyzer/analysis/heap/census.h"
#include "analyzer/report/common/locals.h"
#include "analyzer/report/crash/bad_address.h"
#include "analyzer/report/crash/threads.h"
#include "analyzer/runtime/heap/memstats.h"

/* Text shows only the chain of the panic that was fatal, and only if it adds to the message. */
static enum cf_status add_error_chains(const struct goc_report *report, struct goc_crash_view *view)
{
    struct goc_runtime *rt = report->target->rt;
    const struct goc_verdict *verdict = view->verdict;
    for (size_t i = 0; i < verdict->panics.len; i++) {
        struct goc_error_chain *chain = &view->chains[i];
        CF_TRY(goc_read_error_chain(rt, verdict->panics.items[i].value, chain));
        if (report->json)
            goc_format_links(rt, chain);
        if (i + 1 == verdict->panics.len && verdict->kind == GOC_CRASH_PANIC && !chain->told_by_message)
            goc_outline_links(rt, chain);
    }
    return CF_OK;
}

static enum cf_status add_cause(const struct goc_report *report, struct goc_crash_view *view)
{
    struct goc_closed_channel *channel = CF_NEW(report->query->arena, struct goc_closed_channel, 1);
    struct goc_map_race *race = CF_NEW(report->query->arena, struct goc_map_race, 1);
    if (channel == NULL || race == NULL)
        return CF_NO_MEMORY;
    CF_TRY(add_error_chains(report, view));
    if (view->verdict->goroutine != NULL && view->verdict->panics.len > 0)
        view->labels = goc_labels_before_panic(report->target->rt, view->verdict->goroutine);
    CF_TRY(goc_prepare_bad_address(report, view));
    view->channel = goc_find_closed_channel(report->target->rt, view->verdict, channel) ? channel : NULL;
    view->race = goc_find_map_race(report->target->rt, view->verdict, race) == CF_OK ? race : NULL;
    return goc_query_status(report->query);
}

static void add_largest_root(struct goc_target *target, struct goc_out_of_memory_view *out)
{
    const struct goc_census *census = goc_census(target);
    out->has_census = census != NULL;
    out->has_roots = census != NULL && census->roots.len > 0;
    if (!out->has_roots)
        return;
    const struct goc_root *top = census->roots.items[0];
    out->root_name = census->shared.bytes > top->retained.bytes ? NULL : top->name;
    out->root_bytes = CF_MAX(census->shared.bytes, top->retained.bytes);
}

static enum cf_status add_out_of_memory(const struct goc_report *report, struct goc_crash_view *view)
{
    struct goc_target *target = report->target;
    if (target->rt == NULL || !goc_ran_out_of_memory(view->verdict))
        return CF_OK;
    struct goc_out_of_memory_view *out = CF_NEW(report->query->arena, struct goc_out_of_memory_view, 1);
    if (out == NULL)
        return CF_NO_MEMORY;
    view->out_of_memory = out;
    out->request = goc_failed_request(target);
    const struct goc_memstats *stats = goc_memstats(target->rt);
    out->has_stats = stats != NULL;
    if (stats != NULL) {
        out->heap_bytes = stats->value[GOC_STAT_HEAP_ALLOC];
        out->stack_bytes = stats->value[GOC_STAT_STACK_INUSE];
    }
    if (report->options->heap)
        add_largest_root(target, out);
    return CF_OK;
}

static enum cf_status add_from_memory(const struct goc_report *report, struct goc_crash_view *view)
{
    const struct goc_verdict *verdict = view->verdict;
    CF_TRY(add_cause(report, view));
    CF_TRY(goc_list_code(report->target, verdict, &view->code));
    CF_TRY(add_out_of_memory(report, view));
    CF_TRY(goc_prepare_call_variables(report, verdict->goroutine, &verdict->call, &view->variables));
    if (report->json || !goc_has_other_own_call(view))
        return CF_OK;
    return goc_prepare_call_variables(report, verdict->goroutine, view->own_call, &view->own_variables);
}

static enum cf_status fill_view(struct goc_report *report, struct goc_crash_view *view)
{
    struct cf_arena *arena = report->query->arena;
    CF_TRY(goc_need(report, GOC_PART_VERDICT));
    const struct goc_verdict *verdict = view->verdict = report->snapshot.verdict;
    view->own_call = verdict->stack != NULL ? goc_waiting_call(verdict->stack) : NULL;
    view->labels = verdict->goroutine != NULL ? verdict->goroutine->labels : NULL;
    view->chains = CF_NEW(arena, struct goc_error_chain, verdict->panics.len + 1);
    if (view->chains == NULL)
        return CF_NO_MEMORY;
    CF_TRY(goc_prepare_thread_users(report, view));
    CF_TRY(goc_list_source(arena, view->own_call != NULL ? view->own_call->location : NULL, report->options->source_dir,
                           report->snapshot.identity->binary_modified, &view->source));
    if (goc_has(&report->snapshot, GOC_HAS_MEMORY))
        CF_TRY(add_from_memory(report, view));
    if (!report->json) /* with no stack to blame, the text shows the goroutines that were busy */
        return goc_need(report, verdict->stack == NULL ? GOC_PART_GOROUTINES : 0);
    CF_TRY(goc_need(report, goc_parts_to_sign(verdict)));
    view->signature = goc_sign_crash(arena, &report->snapshot);
    if (report->target != NULL)
        view->counter = goc_stack_counter(report->target);
    return CF_OK;
}

static enum cf_status prepare(struct goc_report *report, struct cf_error *error, const void **prepared)
{
    struct goc_crash_view *view = CF_NEW(report->query->arena, struct goc_crash_view, 1);
    enum cf_status status = view != NULL ? fill_view(report, view) : CF_NO_MEMORY;
    if (status != CF_OK)
        return cf_fail(error, status, "cannot work out the verdict: %s", cf_status_text(status));
    *prepared = view;
    return CF_OK;
}

const struct goc_section goc_crash_section = { prepare, goc_describe_crash, goc_present_crash };
