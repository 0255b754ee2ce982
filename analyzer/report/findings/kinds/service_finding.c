#include "analyzer/report/findings/kinds/service_finding.h"

#include "analyzer/report/common/frames.h"

enum {
    MAX_SUGGESTIONS = 3 /* more would tell nothing */
};

const struct goc_service *goc_service_of(const struct goc_finder *finder)
{
    const struct goc_requests_view *view = goc_view_of(finder->report, GOC_SECTION_REQUESTS);
    return view != NULL ? view->service : NULL;
}

static enum cf_status add_victims(struct cf_arena *arena, const struct goc_request *request, struct goc_ids *victims)
{
    CF_TRY(CF_PUSH(arena, &victims->all, request->goroutine->id));
    CF_EACH (worker, &request->workers)
        CF_TRY(CF_PUSH(arena, &victims->all, (*worker)->id));
    return CF_OK;
}

static int compare_ids(const void *a, const void *b)
{
    return CF_ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

enum cf_status goc_blame_calls(struct goc_finder *finder, const void *cause, const goc_request_vec *calls,
                               struct goc_finding *finding)
{
    struct goc_affected *affected = CF_NEW(finder->arena, struct goc_affected, 1);
    if (affected == NULL)
        return CF_NO_MEMORY;
    *affected = (struct goc_affected){ cause, calls->len };
    struct cf_map seen = { 0 };
    goc_request_vec shown = { 0 };
    CF_EACH (call, calls) {
        struct goc_request *parent = (*call)->parent;
        CF_TRY(CF_PUSH(finder->arena, &finding->goroutines.all, (*call)->goroutine->id));
        if (parent != NULL && cf_map_get(&seen, (uintptr_t)parent) != NULL)
            continue;
        CF_TRY(CF_PUSH(finder->arena, &shown, parent != NULL ? parent : *call));
        if (parent == NULL)
            continue;
        affected->incoming++;
        CF_TRY(cf_map_put(finder->arena, &seen, (uintptr_t)parent, parent));
        CF_TRY(add_victims(finder->arena, parent, &finding->victims));
    }
    CF_SORT(&finding->goroutines.all, compare_ids);
    finding->subject = affected;
    finding->call = goc_waiting_call(calls->items[0]->goroutine->stack);
    finding->next = "gocore requests";
    return goc_group_routes(finder->arena, shown.items, shown.len, &affected->routes);
}

enum cf_status goc_suggest_unclosed(struct goc_finder *finder, enum goc_closable what, struct goc_finding *finding)
{
    struct goc_affected *affected = cf_arena_copy(finder->arena, finding->subject, sizeof *affected);
    if (affected == NULL)
        return CF_NO_MEMORY;
    finding->subject = affected;
    enum cf_status status = goc_find_unclosed(finder->report->target->rt, what, &affected->unclosed);
    if (status != CF_OK || affected->unclosed.len > MAX_SUGGESTIONS)
        affected->unclosed.len = 0;
    return status == CF_NO_MEMORY ? status : CF_OK;
}

void goc_present_unclosed(struct goc_doc *doc, const struct goc_affected *affected)
{
    CF_EACH (location, &affected->unclosed) {
        goc_say(doc, GOC_PLAIN, "perhaps opened in ");
        goc_say_call(doc, &(struct goc_call){ *location });
        goc_line(doc, GOC_PLAIN, ", whose code has no call to Close");
    }
}
