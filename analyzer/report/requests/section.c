#include "analyzer/analysis/waits/waits.h"
#include "analyzer/report/requests/view.h"

enum {
    ROUTES_IN_DIGEST = 5,
    USUAL_ROUTES = 50,
    USUAL_MEMBERS = 20
};

/* The first named thing among a select's cases, or else the type of the first. */
static const char *resource_of(struct goc_target *target, const struct goc_goroutine *goroutine)
{
    const struct goc_waits *waits = goc_waits(target);
    const struct goc_resource_details *details = goc_wait_details(target);
    const struct goc_blocked *blocked = waits != NULL && details != NULL ? goc_blocked_of(waits, goroutine->g) : NULL;
    for (const struct goc_waiter *w = blocked != NULL ? blocked->cases : NULL; w != NULL; w = w->next_case) {
        const struct goc_resource_details *own = &details[w->resource->index];
        if (own->name != NULL && (own->name->g == NULL || own->name->member != NULL))
            return own->name->g == NULL ? own->name->plain : own->name->member;
        if (!blocked->selects)
            return own->context != 0 ? "context.Done()" : own->type;
    }
    return NULL;
}

static enum cf_status add_details(struct goc_report *report, struct goc_requests_view *view,
                                  const struct goc_request *request)
{
    struct cf_arena *arena = report->query->arena;
    struct goc_request_details *details = CF_NEW(arena, struct goc_request_details, 1);
    if (details == NULL)
        return CF_NO_MEMORY;
    const struct goc_flat_context *context = details->context = goc_request_context(report->target->rt, request);
    if (!report->json && !goc_is_blank_context(context))
        details->context_text = goc_context_text(arena, context);
    details->resource = goc_is_incoming(request) ? resource_of(report->target, request->goroutine) : NULL;
    CF_TRY(goc_spend(report->query, 1));
    return cf_map_put(arena, &view->details, (uintptr_t)request, details);
}

static void add_crash(struct goc_report *report, struct goc_requests_view *view)
{
    const struct goc_verdict *verdict = report->snapshot.verdict;
    if (verdict == NULL || verdict->goroutine == NULL ||
        (verdict->kind == GOC_CRASH_SIGNAL && !verdict->self_inflicted))
        return;
    const struct goc_goroutine *goroutine = goc_goroutine_by_id(view->service->goroutines, verdict->goroutine->id);
    if (goroutine == NULL)
        return;
    view->crashed = *goc_work_of(view->service, goroutine);
    const struct goc_flat_context *context = goc_goroutine_context(report->target->rt, goroutine, view->crashed.serves);
    if (context == NULL && view->crashed.serves != NULL)
        context = goc_request_context(report->target->rt, view->crashed.serves);
    view->crash_details.context = context;
    if (!goc_is_blank_context(context))
        view->crash_details.context_text = goc_context_text(report->query->arena, context);
}

static enum cf_status fill_view(struct goc_report *report, struct goc_requests_view *view)
{
    const struct goc_report_options *options = report->options;
    const goc_request_vec *requests = &view->service->requests;
    CF_TRY(goc_group_routes(report->query->arena, requests->items, requests->len, &view->routes));
    add_crash(report, view);
    view->routes_shown = options->top > 0 ? (size_t)options->top : report->digest ? ROUTES_IN_DIGEST : USUAL_ROUTES;
    view->members_shown = report->digest ? 1 : options->top > 0 ? (size_t)options->top : USUAL_MEMBERS;
    if (options->all || report->json) {
        view->routes_shown = SIZE_MAX;
        view->members_shown = report->digest && !report->json ? 1 : SIZE_MAX;
    }
    for (size_t r = 0; r < view->routes.all.len && r < view->routes_shown; r++) {
        const goc_request_vec *members = &view->routes.all.items[r]->members;
        for (size_t m = 0; m < members->len && m < view->members_shown; m++)
            CF_TRY(add_details(report, view, members->items[m]));
    }
    return CF_OK;
}

static enum cf_status prepare(struct goc_report *report, struct cf_error *error, const void **out)
{
    if (report->target->rt == NULL)
        return CF_OK;
    struct goc_requests_view *view = CF_NEW(report->query->arena, struct goc_requests_view, 1);
    if (view != NULL && (view->service = goc_service(report->target)) != NULL && fill_view(report, view) == CF_OK) {
        *out = view;
        return CF_OK;
    }
    enum cf_status status = goc_query_status(report->query) != CF_OK ? goc_query_status(report->query) : CF_NO_MEMORY;
    return cf_fail(error, status, "cannot read the requests in flight: %s", cf_status_text(status));
}

static void describe(const struct goc_report *report, const void *view, struct goc_sink *out)
{
    goc_describe_service(report, view, out);
}

static void present(const struct goc_report *report, const void *view, struct goc_doc *doc)
{
    if (view != NULL)
        goc_present_service(report, view, doc);
}

const struct goc_section goc_requests_section = { prepare, describe, present };
