/* Prepares the goroutines' section. */
#include "analyzer/analysis/requests/requests.h"
#include "analyzer/analysis/snapshot/take.h"
#include "analyzer/extract/goroutines.h"
#include "analyzer/report/common/locals.h"
#include "analyzer/report/goroutines/view.h"

enum {
    DIGEST_GROUPS = 8,
    MEMBERS_WITH_LOCALS = 50
};

/* Asking a core for one goroutine should not unwind the others. */
static enum cf_status take_list(struct goc_report *report, const struct goc_goroutine_list **out)
{
    bool wants_one = report->options->goroutine >= 0 && report->options->ids.len <= 1;
    if (wants_one && goc_has(&report->snapshot, GOC_HAS_MEMORY) && report->options->base == NULL)
        return goc_one_goroutine(report->target->rt, (uint64_t)report->options->goroutine, out);
    CF_TRY(goc_need(report, GOC_PART_GOROUTINES));
    *out = report->snapshot.goroutines;
    return CF_OK;
}

static enum cf_status choose_groups(const struct goc_report *report, struct goc_goroutines_view *view)
{
    const struct goc_report_options *options = report->options;
    bool brief = report->digest && !report->folds && !options->all;
    size_t most = options->top >= 0 ? (size_t)options->top : brief ? DIGEST_GROUPS : SIZE_MAX;
    view->members_shown = report->digest ? 1 : options->all ? SIZE_MAX : MEMBERS_WITH_LOCALS;
    CF_EACH (group, &view->selection.groups) {
        if ((*group)->members.items[0]->system && !options->all && !view->filtered) {
            view->folded += (*group)->members.len;
        } else if (view->shown.len < most) {
            CF_TRY(CF_PUSH(report->query->arena, &view->shown, *group));
        } else {
            view->groups_left_out++;
            view->left_out += (*group)->members.len;
        }
    }
    return CF_OK;
}

static enum cf_status add_variables(const struct goc_report *report, const struct goc_goroutine *const *goroutines,
                                    size_t count, struct goc_goroutines_view *view)
{
    for (size_t i = 0; view->with_variables && i < count; i++) {
        const struct goc_call_variables *variables = NULL;
        CF_TRY(goc_prepare_stack_variables(report, goroutines[i], &variables));
        CF_TRY(cf_map_put(report->query->arena, &view->variables, (uintptr_t)goroutines[i], variables));
    }
    return CF_OK;
}

/* `analyze` must know the request, to keep its credentials out. */
static enum cf_status add_context(const struct goc_report *report, const struct goc_goroutine *goroutine,
                                  struct goc_goroutines_view *view)
{
    if (goroutine->g == NULL || goroutine->system || report->target == NULL)
        return CF_OK;
    const struct goc_service *service = report->digest ? goc_service(report->target) : NULL;
    const struct goc_goroutine *listed =
        service != NULL ? goc_goroutine_by_id(service->goroutines, goroutine->id) : NULL;
    const struct goc_request *serves = listed != NULL ? goc_work_of(service, listed)->serves : NULL;
    const struct goc_flat_context *context = goc_goroutine_context(report->target->rt, goroutine, serves);
    if (goc_is_blank_context(context))
        return CF_OK;
    const void *shown = report->json ? (const void *)context : goc_context_text(report->query->arena, context);
    return shown != NULL ? cf_map_put(report->query->arena, &view->contexts, (uintptr_t)goroutine, shown)
                         : CF_NO_MEMORY;
}

static enum cf_status add_details(const struct goc_report *report, struct goc_goroutines_view *view)
{
    for (size_t i = 0; report->json && !report->digest && i < view->selection.goroutines.len; i++)
        CF_TRY(add_context(report, view->selection.goroutines.items[i], view));
    if (report->json)
        return add_variables(report, view->selection.goroutines.items, view->selection.goroutines.len, view);
    CF_TRY(choose_groups(report, view));
    CF_EACH (group, &view->shown)
        CF_TRY(add_context(report, (*group)->members.items[0], view));
    CF_EACH (group, &view->shown)
        CF_TRY(
            add_variables(report, (*group)->members.items, CF_MIN((*group)->members.len, view->members_shown), view));
    return CF_OK;
}

static enum cf_status explain(enum cf_status status, struct cf_error *error)
{
    return status == CF_OK ? CF_OK : cf_fail(error, status, "cannot list the goroutines: %s", cf_status_text(status));
}

static enum cf_status compare_with_base(const struct goc_report *report, struct cf_error *error,
                                        struct goc_goroutines_view *view)
{
    struct goc_target *base = report->options->base;
    struct goc_snapshot older = { 0 };
    CF_TRY(explain(goc_take_snapshot(base, GOC_PART_IDENTITY | GOC_PART_GOROUTINES, &older), error));
    if (older.goroutines == NULL)
        return cf_fail(error, CF_NOT_FOUND, "the goroutines of --base %s cannot be read without its binary",
                       base->core_path);
    if (base->query->damage->partial)
        cf_damage_missing(report->query->damage, "--base is cut or damaged, so its counts may be too low");
    int64_t pid = report->snapshot.identity->pid;
    bool same_process = pid == 0 || older.identity->pid == 0 || pid == older.identity->pid;
    return explain(
        goc_compare_goroutines(report->query->arena, older.goroutines, view->list, same_process, &view->comparison),
        error);
}

/* A text has little else to show, so it gets the tree unasked. */
static bool shows_tree(const struct goc_report *report, const struct goc_goroutines_view *view)
{
    bool has_parents = false;
    for (size_t i = 0; !has_parents && goc_has(&report->snapshot, GOC_HAS_TEXT) && i < view->list->len; i++)
        has_parents = view->list->items[i].parent_id != 0 && !view->list->items[i].system;
    return report->options->tree || (has_parents && view->list->len > 1 && !view->filtered);
}

static enum cf_status prepare(struct goc_report *report, struct cf_error *error, const void **prepared)
{
    const struct goc_report_options *options = report->options;
    struct goc_goroutines_view *view = CF_NEW(report->query->arena, struct goc_goroutines_view, 1);
    if (view == NULL)
        return explain(CF_NO_MEMORY, error);
    *prepared = view;
    if (!goc_has(&report->snapshot, GOC_HAS_GOROUTINES))
        return CF_OK;
    view->filtered = options->goroutine >= 0 || options->status != NULL || options->match != NULL;
    view->with_variables = options->locals && goc_has(&report->snapshot, GOC_HAS_MEMORY);
    if (options->locals && goc_has(&report->snapshot, GOC_HAS_TEXT))
        cf_damage_remark(report->query->damage, "--locals needs a core; a text holds no variables");
    else if (options->locals && !goc_has(&report->snapshot, GOC_HAS_VARIABLES))
        cf_damage_remark(
            report->query->damage,
            "--locals shows only the words of arguments without DWARF; give a debug file with --debug-file");
    CF_TRY(explain(take_list(report, &view->list), error));
    struct goc_goroutine_filter filter = { &options->goroutine, options->goroutine >= 0, options->status,
                                           options->match, .only_groups = !report->json };
    if (options->ids.len > 1) {
        filter.ids = options->ids.items;
        filter.id_count = options->ids.len;
    }
    CF_TRY(goc_select_goroutines(report->query->arena, view->list, filter, error, &view->selection));
    CF_TRY(options->base != NULL ? compare_with_base(report, error, view) : CF_OK);
    if (shows_tree(report, view))
        CF_TRY(explain(goc_build_spawn_tree(report->query->arena, view->list, &view->spawn_tree), error));
    return explain(add_details(report, view), error);
}

const struct goc_section goc_goroutines_section = { prepare, goc_describe_goroutines, goc_present_goroutines };
