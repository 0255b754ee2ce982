/* Goroutines and their groups, for scripts. */
#include "analyzer/report/common/frames.h"
#include "analyzer/report/common/locals.h"
#include "analyzer/report/common/service.h"
#include "analyzer/report/goroutines/view.h"

static void describe_call(struct goc_sink *out, const void *call)
{
    goc_describe_call(out, NULL, call);
}

static void put_shared_call(struct goc_sink *out, const char *key, const struct goc_call *call)
{
    if (call == NULL || call->location == NULL)
        goc_put_null(out, key);
    else
        goc_put_shared(out, key, call, describe_call);
}

void goc_describe_members(struct goc_sink *out, const struct goc_goroutine *const *goroutines, size_t count)
{
    if (goroutines[0]->id == 0) {
        goc_put_null(out, "goroutines");
        return;
    }
    goc_begin_list(out, "goroutines");
    for (size_t i = 0; i < count; i++)
        goc_put_count(out, NULL, goroutines[i]->id);
    goc_end_list(out);
}

static void describe_printed(struct goc_sink *out, const struct goc_printed *printed)
{
    if (printed->bubble != 0)
        goc_put_count(out, "synctest_bubble", printed->bubble);
    if (printed->ancestors.all.len == 0)
        return;
    goc_begin_list(out, "ancestors");
    CF_EACH (ancestor, &printed->ancestors.all) {
        goc_begin_record(out, NULL);
        goc_put_count(out, "id", ancestor->id);
        goc_describe_stack(out, ancestor->stack);
        put_shared_call(out, "created_by", ancestor->creator);
        goc_end_record(out);
    }
    goc_end_list(out);
}

static void describe_goroutine(struct goc_sink *out, const struct goc_goroutines_view *view,
                               const struct goc_goroutine *g)
{
    goc_begin_record(out, NULL);
    goc_put_count_if(out, "id", g->id != 0, g->id);
    goc_put_name(out, "status", goc_status_name(g->status));
    goc_put_name(out, "wait_reason", g->wait_reason);
    goc_put_int_if(out, "blocked_ns", g->waited > 0, g->waited);
    goc_put_bool(out, "system", g->system);
    goc_put_count_if(out, "parent", g->parent_id != 0, g->parent_id);
    goc_put_int_if(out, "thread", g->has_thread, g->thread_id);
    goc_put_bool(out, "locked_to_thread", g->locked_to_thread);
    goc_describe_stack_with(out, g->stack, cf_map_get(&view->variables, (uintptr_t)g));
    put_shared_call(out, "user_frame", view->list->group_of[g - view->list->items]->waiting_call);
    put_shared_call(out, "start_frame", g->start);
    put_shared_call(out, "created_by", g->creator);
    if (cf_map_get(&view->contexts, (uintptr_t)g) != NULL)
        goc_describe_context(out, cf_map_get(&view->contexts, (uintptr_t)g));
    if (g->printed != NULL)
        describe_printed(out, g->printed);
    goc_begin_record(out, "labels");
    CF_EACH (label, &g->labels->all)
        goc_put_text_pair(out, label->key, label->value);
    goc_end_record(out);
    goc_end_record(out);
}

static void describe_group(struct goc_sink *out, const struct goc_stack_group *group)
{
    const struct goc_goroutine *first = group->members.items[0];
    goc_begin_record(out, NULL);
    goc_put_count(out, "count", group->members.len);
    goc_put_name(out, "status", goc_status_name(first->status));
    goc_put_name(out, "wait_reason", first->wait_reason);
    goc_put_bool(out, "system", first->system);
    goc_describe_call(out, "frame", group->waiting_call);
    goc_describe_members(out, group->members.items, group->members.len);
    goc_end_record(out);
}

void goc_describe_goroutines(const struct goc_report *report, const void *prepared, struct goc_sink *out)
{
    const struct goc_goroutines_view *view = prepared;
    goc_begin_list(out, "goroutines");
    CF_EACH (g, &view->selection.goroutines)
        describe_goroutine(out, view, *g);
    goc_end_list(out);
    goc_begin_list(out, "goroutine_groups");
    CF_EACH (group, &view->selection.groups)
        describe_group(out, *group);
    goc_end_list(out);
    if (view->list != NULL && report->options->base != NULL)
        goc_describe_comparison(out, &view->comparison);
    if (view->spawn_tree.children.len > 0)
        goc_describe_spawn_tree(out, "spawn_tree", &view->spawn_tree);
}
