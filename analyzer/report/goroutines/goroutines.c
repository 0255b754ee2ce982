#include "analyzer/analysis/goroutines/selection.h"
#include "analyzer/report/common/frames.h"
#include "analyzer/report/common/locals.h"
#include "analyzer/report/common/section.h"
#include "analyzer/runtime/sched/labels.h"
#include "analyzer/runtime/sched/timers.h"

#include <inttypes.h>

enum {
    DIGEST_GROUPS = 8,
    DIGEST_STACK_LINES = 6,
    IDS_SHOWN = 6,
    LABEL_SETS_SHOWN = 3,
    MEMBERS_WITH_LOCALS = 50,
    NANOS_PER_SECOND = 1000000000
};

static const struct goc_selection *selection_of(const struct goc_report *report)
{
    return cf_map_get(&report->target->memo, (uintptr_t)&goc_goroutines_section);
}

static enum cf_status prepare(struct goc_report *report, struct cf_error *error, const void **prepared)
{
    (void)prepared;
    struct goc_target *target = report->target;
    const struct goc_report_options *options = report->options;
    struct goc_selection *selection = CF_NEW(target->query->arena, struct goc_selection, 1);
    if (cf_map_put(target->query->arena, &target->memo, (uintptr_t)&goc_goroutines_section, selection) != CF_OK)
        return cf_fail(error, CF_NO_MEMORY, "out of memory");
    if (target->rt == NULL)
        return CF_OK;
    goc_prepare_locals(report);
    struct goc_goroutine_filter filter = { options->goroutine, options->status, options->match };
    CF_TRY(goc_select_goroutines(target->rt, filter, error, selection));
    CF_EACH (g, &selection->gs)
        goc_labels_of(target->rt, *g); /* so that damage to them is known before the report starts */
    return CF_OK;
}

/* A lower bound in nanoseconds, or 0 if unknown: only a collection notes that a goroutine waits. */
static int64_t time_blocked(struct goc_runtime *rt, const struct goc_g *g)
{
    int64_t now;
    return g->wait_since > 0 && goc_latest_time(rt, &now) == CF_OK ? now - g->wait_since : 0;
}

static void describe_location(struct goc_sink *out, const void *call)
{
    goc_describe_call(out, NULL, call);
}

/* What the goroutines of a group have in common. */
struct group_calls {
    const struct goc_call *user;
    struct goc_call creator;
    struct goc_call start;
};

static const struct group_calls *calls_of(struct goc_runtime *rt, const struct goc_g *g, const struct goc_stack *stack)
{
    static const struct goc_memo memo = { sizeof(struct cf_map), NULL };
    static const struct group_calls none = { 0 };
    struct cf_map *known = goc_memo_get(rt->query, &memo, rt, NULL);
    uint64_t key = cf_hash_mix(cf_hash_mix(cf_hash_mix(0, (uintptr_t)stack), g->go_pc), g->start_pc);
    struct group_calls *calls = known != NULL ? cf_map_get(known, key) : NULL;
    if (calls != NULL)
        return calls;
    calls = CF_NEW(rt->query->arena, struct group_calls, 1);
    if (known == NULL || cf_map_put(rt->query->arena, known, key, calls) != CF_OK)
        return &none;
    *calls = (struct group_calls){ goc_waiting_call(stack), goc_created_by(rt, g), goc_started_in(rt, g) };
    return calls;
}

static void put_shared_call(struct goc_sink *out, const char *key, const struct goc_call *call)
{
    if (call == NULL || call->location == NULL)
        goc_put_null(out, key);
    else
        goc_put_shared(out, key, call, describe_location);
}

static void describe_goroutine(const struct goc_report *report, struct goc_sink *out, const struct goc_g *g)
{
    struct goc_runtime *rt = report->target->rt;
    const struct goc_stack *stack = goc_stack_of(rt, g);
    const struct group_calls *calls = calls_of(rt, g, stack);
    int64_t blocked = time_blocked(rt, g);
    bool on_thread = g->m != NULL && g->m->thread != NULL;
    goc_begin_record(out, NULL);
    goc_put_count(out, "id", g->id);
    goc_put_name(out, "status", goc_status_name(g->status));
    goc_put_name(out, "wait_reason", g->wait_reason);
    goc_put_int_if(out, "blocked_ns", blocked > 0, blocked);
    goc_put_bool(out, "system", g->system);
    goc_put_count_if(out, "parent", g->parent_id != 0, g->parent_id);
    goc_put_int_if(out, "thread", on_thread, on_thread ? g->m->thread->id : 0);
    goc_put_bool(out, "locked_to_thread", g->locked_to_thread);
    goc_describe_goroutine_stack(report, out, g);
    put_shared_call(out, "user_frame", calls->user);
    put_shared_call(out, "start_frame", &calls->start);
    put_shared_call(out, "created_by", &calls->creator);
    goc_begin_record(out, "labels");
    CF_EACH (label, &goc_labels_of(rt, g)->all)
        goc_put_text_pair(out, label->key, label->value);
    goc_end_record(out);
    goc_end_record(out);
}

static void describe_group(struct goc_sink *out, const struct goc_group *group)
{
    const struct goc_g *first = group->members.items[0];
    goc_begin_record(out, NULL);
    goc_put_count(out, "count", group->members.len);
    goc_put_name(out, "status", goc_status_name(first->status));
    goc_put_name(out, "wait_reason", first->wait_reason);
    goc_put_bool(out, "system", first->system);
    goc_describe_call(out, "frame", goc_waiting_call(group->stack));
    goc_begin_list(out, "goroutines");
    CF_EACH (g, &group->members)
        goc_put_count(out, NULL, (*g)->id);
    goc_end_list(out);
    goc_end_record(out);
}

static void describe(const struct goc_report *report, const void *prepared, struct goc_sink *out)
{
    (void)prepared;
    const struct goc_selection *selection = selection_of(report);
    goc_begin_list(out, "goroutines");
    CF_EACH (g, &selection->gs)
        describe_goroutine(report, out, *g);
    goc_end_list(out);
    goc_begin_list(out, "goroutine_groups");
    CF_EACH (group, &selection->groups)
        describe_group(out, *group);
    goc_end_list(out);
}

static bool same_labels(const struct goc_labels *a, const struct goc_labels *b)
{
    bool same = a->all.len == b->all.len;
    for (size_t i = 0; same && a != b && i < a->all.len; i++)
        same = strcmp(a->all.items[i].key, b->all.items[i].key) == 0 &&
               strcmp(a->all.items[i].value, b->all.items[i].value) == 0;
    return same;
}

static void present_labels(struct goc_runtime *rt, struct goc_doc *doc, const struct goc_group *group)
{
    struct {
        const struct goc_labels *labels;
        size_t count;
    } sets[LABEL_SETS_SHOWN] = { 0 };
    size_t others = 0;
    CF_EACH (g, &group->members) {
        const struct goc_labels *labels = goc_labels_of(rt, *g);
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

static void present_title(const struct goc_report *report, struct goc_doc *doc, const struct goc_group *group)
{
    const struct goc_g *first = group->members.items[0];
    size_t count = group->members.len;
    int64_t longest = 0;
    CF_EACH (g, &group->members)
        longest = CF_MAX(longest, time_blocked(report->target->rt, *g));

    if (count > 1)
        goc_say(doc, GOC_STRONG, "%s goroutines", goc_human_count(count).text);
    else
        goc_say(doc, GOC_STRONG, "goroutine %" PRIu64, first->id);
    goc_say(doc, GOC_PLAIN, " [%s", first->wait_reason != NULL ? first->wait_reason : goc_status_name(first->status));
    if (longest >= NANOS_PER_SECOND)
        goc_say(doc, GOC_PLAIN, ", %s %s", count > 1 ? "the longest at least" : "at least",
                goc_human_duration(longest).text);
    goc_say(doc, GOC_PLAIN, "%s]", count == 1 && first->locked_to_thread ? ", locked to thread" : "");
    const struct goc_call *call = goc_waiting_call(group->stack);
    if (call != NULL) {
        goc_say(doc, GOC_PLAIN, " in ");
        goc_say_call(doc, call);
    }
    if (count > 1) {
        goc_say(doc, GOC_PLAIN, ", ids");
        goc_say_ids(doc, group->members.items, count, report->options->all && !report->digest ? count : IDS_SHOWN);
    } else if (first->m != NULL && first->m->thread != NULL) {
        goc_say(doc, GOC_PLAIN, ", on thread %" PRId64, first->m->thread->id);
    }
    goc_end_line(doc);
}

static void present_group(const struct goc_report *report, struct goc_doc *doc, const struct goc_group *group)
{
    struct goc_runtime *rt = report->target->rt;
    const struct goc_g *first = group->members.items[0];
    bool all = report->options->all;
    uint64_t parent_id = first->parent_id;
    CF_EACH (g, &group->members)
        if ((*g)->parent_id != parent_id)
            parent_id = 0;

    goc_end_line(doc);
    goc_begin_group(doc);
    present_title(report, doc, group);
    goc_present_goroutine_stack(report, doc, first, report->digest && !all ? DIGEST_STACK_LINES : SIZE_MAX);
    struct goc_call creator = goc_created_by(rt, first);
    goc_present_creator(doc, &creator, parent_id);
    present_labels(rt, doc, group);
    goc_end_group(doc);
}

/* Goroutines that share a stack do not share its values. */
static void present_members(const struct goc_report *report, struct goc_doc *doc, const struct goc_group *group)
{
    size_t most = report->digest ? 1 : report->options->all ? SIZE_MAX : MEMBERS_WITH_LOCALS;
    for (size_t i = 0; i < CF_MIN(group->members.len, most); i++)
        present_group(report, doc, &(struct goc_group){ group->stack, { group->members.items + i, 1 } });
    if (group->members.len > most) {
        goc_say(doc, GOC_DIM, "%s more with this stack: ", goc_human_count(group->members.len - most).text);
        goc_line(doc, GOC_COMMAND, "gocore goroutines --locals --id %" PRIu64, group->members.items[most]->id);
    }
}

static void present(const struct goc_report *report, const void *prepared, struct goc_doc *doc)
{
    (void)prepared;
    if (report->target->rt == NULL)
        return;
    const struct goc_report_options *options = report->options;
    const struct goc_selection *selection = selection_of(report);
    const struct goc_goroutines *all = goc_goroutines(report->target->rt);
    bool filtered = options->goroutine >= 0 || options->status != NULL || options->match != NULL;
    bool brief = report->digest && !report->folds && !options->all;
    size_t most = options->top >= 0 ? (size_t)options->top : brief ? DIGEST_GROUPS : SIZE_MAX;
    size_t system = 0;
    CF_EACH (g, &all->gs)
        system += g->system;

    goc_begin_section(doc, "Goroutines");
    if (filtered)
        goc_say(doc, GOC_PLAIN, "%s of ", goc_human_count(selection->gs.len).text);
    goc_say(doc, GOC_PLAIN, "%s goroutine%s", goc_human_count(all->gs.len).text, goc_plural(all->gs.len));
    if (!filtered)
        goc_say(doc, GOC_PLAIN, ", %s of them the runtime's", goc_human_count(system).text);
    goc_line(doc, GOC_ALERT, "%s", all->incomplete ? "; others cannot be read" : "");

    size_t shown = 0;
    size_t left_out = 0;
    size_t folded = 0;
    CF_EACH (group, &selection->groups) {
        if ((*group)->members.items[0]->system && !options->all && !filtered)
            folded += (*group)->members.len;
        else if (shown++ < most)
            (goc_shows_locals(report) ? present_members : present_group)(report, doc, *group);
        else
            left_out += (*group)->members.len;
    }
    if (left_out > 0 || folded > 0 || report->digest)
        goc_end_line(doc);
    if (left_out > 0)
        goc_say(doc, GOC_DIM, "%s more goroutine%s in %s group%s. ", goc_human_count(left_out).text,
                goc_plural(left_out), goc_human_count(shown - most).text, goc_plural(shown - most));
    if (left_out > 0 || folded > 0 || report->digest) {
        goc_say(doc, GOC_DIM,
                "%s: ", report->digest || left_out > 0 ? "Every stack" : "The runtime's goroutines and frames");
        goc_line(doc, GOC_COMMAND, "gocore goroutines%s", report->digest || left_out > 0 ? "" : " --all");
    }
    goc_end_section(doc);
}

const struct goc_section goc_goroutines_section = { .prepare = prepare, .describe = describe, .present = present };
