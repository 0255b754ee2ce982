/* Groups of goroutines, for people. */
#include "analyzer/report/common/frames.h"
#include "analyzer/report/common/locals.h"
#include "analyzer/report/goroutines/picture.h"
#include "analyzer/report/goroutines/view.h"

#include <inttypes.h>

enum {
    DIGEST_STACK_LINES = 6,
    IDS_SHOWN = 6,
    LABEL_SETS_SHOWN = 3,
    NANOS_PER_SECOND = 1000000000
};

static bool same_labels(const struct goc_labels *a, const struct goc_labels *b)
{
    bool same = a->all.len == b->all.len;
    for (size_t i = 0; same && a != b && i < a->all.len; i++)
        same = strcmp(a->all.items[i].key, b->all.items[i].key) == 0 &&
               strcmp(a->all.items[i].value, b->all.items[i].value) == 0;
    return same;
}

static void present_labels(struct goc_doc *doc, const struct goc_stack_group *group)
{
    struct {
        const struct goc_labels *labels;
        size_t count;
    } sets[LABEL_SETS_SHOWN] = { 0 };
    size_t others = 0;
    CF_EACH (g, &group->members) {
        const struct goc_labels *labels = (*g)->labels;
        size_t i = 0;
        while (i < LABEL_SETS_SHOWN && sets[i].count > 0 && !same_labels(sets[i].labels, labels))
            i++;
        if (labels->all.len > 0 && i < LABEL_SETS_SHOWN) {
            sets[i].labels = labels;
            sets[i].count++;
        } else {
            others += labels->all.len > 0;
        }
    }
    for (size_t i = 0; i < LABEL_SETS_SHOWN && sets[i].count > 0; i++) {
        goc_say(doc, GOC_DIM, "labels");
        CF_EACH (label, &sets[i].labels->all) {
            goc_say(doc, GOC_PLAIN, " ");
            goc_say(doc, GOC_DATA, "%s=%s", label->key, label->value);
        }
        if (sets[i].count < group->members.len)
            goc_say(doc, GOC_DIM, " on %s of them", goc_human_count(sets[i].count).text);
        goc_end_line(doc);
    }
    if (others > 0)
        goc_line(doc, GOC_DIM, "other labels on %s of them", goc_human_count(others).text);
}

static void present_title(const struct goc_report *report, struct goc_doc *doc, const struct goc_stack_group *group)
{
    const struct goc_goroutine *first = group->members.items[0];
    size_t count = group->members.len;
    int64_t longest = group->longest_wait;
    if (count > 1 || first->id == 0)
        goc_say(doc, GOC_STRONG, "%s goroutine%s", goc_human_count(count).text, goc_plural(count));
    else
        goc_say(doc, GOC_STRONG, "goroutine %" PRIu64, first->id);
    goc_say(doc, GOC_PLAIN, " [%s", goc_state_name(first));
    if (longest >= NANOS_PER_SECOND)
        goc_say(doc, GOC_PLAIN, ", %s %s", count > 1 ? "the longest at least" : "at least",
                goc_human_duration(longest).text);
    if (first->printed != NULL && first->printed->bubble != 0)
        goc_say(doc, GOC_PLAIN, ", synctest bubble %" PRIu64, first->printed->bubble);
    goc_say(doc, GOC_PLAIN, "%s]", count == 1 && first->locked_to_thread ? ", locked to thread" : "");
    const struct goc_call *call = group->waiting_call;
    if (call != NULL) {
        goc_say(doc, GOC_PLAIN, " in ");
        goc_say_call(doc, call);
    }
    if (count > 1 && first->id != 0) {
        goc_say(doc, GOC_PLAIN, ", ids");
        goc_say_ids(doc, group->members.items, count, report->options->all && !report->digest ? count : IDS_SHOWN);
    } else if (first->has_thread) {
        goc_say(doc, GOC_PLAIN, ", on thread %" PRId64, first->thread_id);
    }
    goc_end_line(doc);
}

static void present_ancestors(struct goc_doc *doc, const struct goc_ancestors *ancestors, bool all)
{
    CF_EACH (ancestor, &ancestors->all) {
        goc_begin_group(doc);
        goc_line(doc, GOC_DIM, "originating from goroutine %" PRIu64, ancestor->id);
        goc_present_stack_top(doc, ancestor->stack, all, SIZE_MAX);
        goc_present_creator(doc, ancestor->creator, 0);
        goc_end_group(doc);
    }
}

static void present_group(const struct goc_report *report, struct goc_doc *doc, const struct goc_goroutines_view *view,
                          const struct goc_stack_group *group)
{
    const struct goc_goroutine *first = group->members.items[0];
    bool all = report->options->all;
    goc_end_line(doc);
    goc_begin_group(doc);
    present_title(report, doc, group);
    goc_present_stack_with(report, doc, group->stack, cf_map_get(&view->variables, (uintptr_t)first),
                           report->digest && !all ? DIGEST_STACK_LINES : SIZE_MAX);
    goc_present_creator(doc, first->creator, group->parent_id);
    if (first->printed != NULL && !report->digest)
        present_ancestors(doc, &first->printed->ancestors, all);
    if (group->has_labels)
        present_labels(doc, group);
    const char *context = cf_map_get(&view->contexts, (uintptr_t)first);
    if (context != NULL) {
        goc_say(doc, GOC_DIM, "%s", group->members.len > 1 ? "the first is under " : "under ");
        goc_line(doc, GOC_DATA, "%s", context);
    }
    goc_end_group(doc);
}

/* Variables differ between goroutines with one stack, so each is shown alone. */
static void present_members(const struct goc_report *report, struct goc_doc *doc,
                            const struct goc_goroutines_view *view, const struct goc_stack_group *group)
{
    size_t most = view->members_shown;
    for (size_t i = 0; i < CF_MIN(group->members.len, most); i++) {
        struct goc_stack_group alone = goc_group_of_one(&group->members.items[i]);
        present_group(report, doc, view, &alone);
    }
    if (group->members.len > most) {
        goc_say(doc, GOC_DIM, "%s more with this stack: ", goc_human_count(group->members.len - most).text);
        goc_line(doc, GOC_COMMAND, "gocore goroutines --locals --id %" PRIu64, group->members.items[most]->id);
    }
}

static void present_total(struct goc_doc *doc, const struct goc_goroutines_view *view)
{
    const struct goc_goroutine_list *list = view->list;
    size_t system = 0;
    CF_EACH (group, &list->groups)
        system += (*group)->members.items[0]->system ? (*group)->members.len : 0;
    if (view->filtered)
        goc_say(doc, GOC_PLAIN, "%s of ", goc_human_count(view->selection.count).text);
    goc_say(doc, GOC_PLAIN, "%s goroutine%s", goc_human_count(list->total).text, goc_plural(list->total));
    if (!view->filtered && system > 0)
        goc_say(doc, GOC_PLAIN, ", %s of them the runtime's", goc_human_count(system).text);
    goc_line(doc, GOC_ALERT, "%s", list->incomplete ? "; others cannot be read" : "");
}

static void present_rest(const struct goc_report *report, struct goc_doc *doc, const struct goc_goroutines_view *view)
{
    bool has_more_stacks = report->digest || view->left_out > 0;
    if (!has_more_stacks && view->folded == 0)
        return;
    goc_end_line(doc);
    if (view->left_out > 0)
        goc_say(doc, GOC_DIM, "%s more goroutine%s in %s group%s. ", goc_human_count(view->left_out).text,
                goc_plural(view->left_out), goc_human_count(view->groups_left_out).text,
                goc_plural(view->groups_left_out));
    goc_say(doc, GOC_DIM, "%s: ", has_more_stacks ? "Every stack" : "The runtime's goroutines and frames");
    goc_line(doc, GOC_COMMAND, "gocore goroutines%s", has_more_stacks ? "" : " --all");
}

void goc_present_goroutines(const struct goc_report *report, const void *prepared, struct goc_doc *doc)
{
    const struct goc_goroutines_view *view = prepared;
    if (view->list == NULL || (report->digest && view->list->total == 0 && goc_has(&report->snapshot, GOC_HAS_TEXT)))
        return;
    if (report->options->base != NULL)
        goc_present_comparison(report, &view->comparison, doc);
    goc_begin_section(doc, "Goroutines");
    present_total(doc, view);
    goc_draw_stacks(&view->selection, doc);
    CF_EACH (group, &view->shown)
        (view->with_variables ? present_members : present_group)(report, doc, view, *group);
    present_rest(report, doc, view);
    goc_end_section(doc);
    if (view->spawn_tree.children.len > 0)
        goc_present_spawn_tree(report, &view->spawn_tree, doc);
}
