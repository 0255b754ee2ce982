#include "analyzer/report/crash/cause.h"

#include "analyzer/report/common/frames.h"
#include "analyzer/report/crash/bad_address.h"
#include "analyzer/report/crash/threads.h"
#include "analyzer/write/visible.h"

#include <inttypes.h>

enum {
    LINKS_ON_A_LINE = 4,
    LINKS_SHOWN = 12,
    USERS_SHOWN = 4,
    LABELS_SHOWN = 8,
    LABEL_BYTES = 200,
};

void goc_describe_panic_value(struct goc_sink *out, const struct goc_error_chain *chain)
{
    const struct goc_error_link *first = chain->links.len > 0 ? chain->links.items : NULL;
    goc_put_name(out, "type", first != NULL ? first->value.type->name : NULL);
    goc_put_text(out, "value", first != NULL ? first->text : NULL);
    goc_begin_list(out, "wrapped");
    CF_EACH (link, &chain->links) {
        if (link->depth == 0)
            continue;
        goc_begin_record(out, NULL);
        goc_put_count(out, "depth", link->depth);
        goc_put_name(out, "type", link->value.type->name);
        goc_put_text(out, "message", link->message);
        goc_put_text(out, "value", link->text);
        goc_end_record(out);
    }
    goc_end_list(out);
}

static void describe_race(struct goc_sink *out, const struct goc_map_race *race)
{
    goc_begin_record(out, "map");
    goc_put_name(out, "name", race->name);
    goc_put_name(out, "type", race->type != NULL ? race->type->name : NULL);
    goc_put_addr_if(out, "address", race->map != 0, race->map);
    goc_begin_list(out, "others");
    CF_EACH (user, &race->others) {
        goc_begin_record(out, NULL);
        goc_put_count(out, "goroutine", user->goroutine_id);
        goc_put_name(out, "operation", user->operation);
        goc_put_bool(out, "same_map", user->same_map);
        goc_put_bool(out, "has_left", user->has_left);
        goc_describe_call(out, "frame", user->call);
        goc_end_record(out);
    }
    goc_end_list(out);
    goc_end_record(out);
}

static void describe_channel(struct goc_sink *out, const struct goc_closed_channel *channel)
{
    if (channel == NULL) {
        goc_put_null(out, "channel");
        return;
    }
    goc_begin_record(out, "channel");
    goc_put_name(out, "name", channel->name);
    goc_put_name(out, "type", channel->type);
    goc_put_addr_if(out, "address", channel->addr != 0, channel->addr);
    goc_end_record(out);
}

static void describe_bystander(struct goc_sink *out, const struct goc_verdict *verdict)
{
    const struct goc_goroutine *goroutine = verdict->bystander.goroutine;
    if (verdict->bystander.stack == NULL) {
        goc_put_null(out, "bystander");
        return;
    }
    goc_begin_record(out, "bystander");
    goc_put_count_if(out, "goroutine", goroutine != NULL, goroutine != NULL ? goroutine->id : 0);
    goc_describe_call(out, "frame", goc_waiting_call(verdict->bystander.stack));
    goc_end_record(out);
}

static void describe_labels(struct goc_sink *out, const struct goc_labels *labels)
{
    goc_begin_record(out, "labels");
    for (size_t i = 0; labels != NULL && i < labels->all.len; i++)
        goc_put_text_pair(out, labels->all.items[i].key, labels->all.items[i].value);
    goc_end_record(out);
}

void goc_describe_cause(struct goc_sink *out, const struct goc_crash_view *view)
{
    goc_describe_bad_address(out, view);
    goc_describe_thread_users(out, view);
    describe_channel(out, view->channel);
    describe_bystander(out, view->verdict);
    describe_labels(out, view->labels);
    goc_put_name(out, "nil_expression", goc_sure_expression(view->nil));
    goc_put_name(out, "nil_type", view->nil != NULL ? view->nil->type->name : NULL);
    goc_put_name(out, "nil_field", view->nil != NULL ? view->nil->field : NULL);
    if (view->race != NULL)
        describe_race(out, view->race);
    else
        goc_put_null(out, "map");
}

static void present_nil(struct goc_doc *doc, const struct goc_nil_pointer *nil)
{
    goc_say_expression(doc, nil);
    goc_say(doc, GOC_ALERT, " is nil");
    if (nil->field != NULL) {
        goc_say(doc, GOC_PLAIN, ", %s ", nil->use == GOC_NIL_WRITTEN ? "writing" : "reading");
        goc_say(doc, GOC_TYPE, "%s", nil->field);
    } else if (nil->use == GOC_NIL_CALLED) {
        goc_say(doc, GOC_PLAIN, ", calling %s", nil->type->kind == GOC_KIND_FUNC ? "it" : "a method of it");
    }
    goc_end_line(doc);
}

/* "*main.QuotaError{Used: 1200}" */
static void say_link(struct goc_doc *doc, const struct goc_error_link *link)
{
    goc_say(doc, GOC_TYPE, "%s", link->value.type->name);
    if (link->outline != NULL)
        goc_say(doc, GOC_DATA, link->outline[0] == '{' ? "%s" : "(%s)", link->outline);
}

static void present_chain(const struct goc_report *report, struct goc_doc *doc, const struct goc_error_chain *chain)
{
    const struct goc_error_link *links = chain->links.items;
    size_t count = chain->links.len;
    if (count == 0 || chain->told_by_message)
        return;
    bool one_line = !chain->branches && count <= LINKS_ON_A_LINE;
    for (size_t i = 0; i < count; i++) {
        if (i >= LINKS_SHOWN && i + 1 < count && !report->options->all) {
            if (i == LINKS_SHOWN)
                goc_line(doc, GOC_DIM, "  ... %zu more", count - 1 - i);
            continue;
        }
        int indent = one_line && i > 0 ? 1 : 2 + (chain->branches ? 2 * (int)links[i].depth : 0);
        goc_say(doc, GOC_PLAIN, "%*s%s", indent, "", i > 0 ? "-> " : "");
        say_link(doc, &links[i]);
        if (!one_line || i + 1 == count)
            goc_end_line(doc);
    }
}

static void present_race(const struct goc_report *report, struct goc_doc *doc, const struct goc_map_race *race)
{
    if (race->name != NULL || race->type != NULL || race->map != 0) {
        goc_say(doc, GOC_PLAIN, "  the map is");
        if (race->name != NULL)
            goc_say(doc, GOC_TYPE, " %s", race->name);
        if (race->type != NULL)
            goc_say(doc, GOC_TYPE, race->name != NULL ? " (%s)" : " a %s", race->type->name);
        if (race->map != 0)
            goc_say(doc, GOC_ADDRESS, " at 0x%" PRIx64, race->map);
        goc_end_line(doc);
    }
    size_t shown = report->options->all ? race->others.len : CF_MIN(race->others.len, (size_t)USERS_SHOWN);
    for (const struct goc_map_user *user = race->others.items; shown > 0 && user < race->others.items + shown; user++) {
        if (user->has_left)
            goc_say(doc, GOC_PLAIN, "  %s the other party: ", user->same_map ? "likely" : "possibly");
        else
            goc_say(doc, GOC_PLAIN,
                    "  also in %s: ", user->same_map ? "this map" : "map code, perhaps for another map");
        goc_say(doc, GOC_STRONG, "goroutine %" PRIu64, user->goroutine_id);
        if (user->has_left)
            goc_say(doc, GOC_PLAIN, ", which has left the map code, writes %s at ",
                    user->same_map ? "this map" : "a map of this type");
        else
            goc_say(doc, GOC_PLAIN, " (%s) at ", user->operation);
        goc_say_call(doc, user->call);
        goc_end_line(doc);
    }
    if (shown < race->others.len)
        goc_line(doc, GOC_DIM, "  and %zu more", race->others.len - shown);
    if (race->others.len == 0)
        goc_line(doc, GOC_DIM,
                 "  no other goroutine is still in it; the race detector (go build -race) finds both sides");
}

static void present_channel(struct goc_doc *doc, const struct goc_closed_channel *channel)
{
    goc_say(doc, GOC_PLAIN, "  the channel is");
    if (channel->name != NULL)
        goc_say(doc, GOC_TYPE, " %s", channel->name);
    if (channel->type != NULL)
        goc_say(doc, GOC_TYPE, channel->name != NULL ? " (%s)" : " a %s", channel->type);
    if (channel->addr != 0)
        goc_say(doc, GOC_ADDRESS, " at 0x%" PRIx64, channel->addr);
    goc_end_line(doc);
}

static void present_bystander(struct goc_doc *doc, const struct goc_verdict *verdict)
{
    const struct goc_goroutine *goroutine = verdict->bystander.goroutine;
    const struct goc_call *call = goc_waiting_call(verdict->bystander.stack);
    goc_say(doc, GOC_PLAIN, "  not at fault: ");
    if (goroutine != NULL)
        goc_say(doc, GOC_PLAIN, "%sgoroutine %" PRIu64, goroutine->system ? "the runtime's " : "", goroutine->id);
    else
        goc_say(doc, GOC_PLAIN, "a thread of the runtime");
    if (call != NULL) {
        goc_say(doc, GOC_PLAIN, " in ");
        goc_say_call(doc, call);
    }
    goc_line(doc, GOC_PLAIN, " only happened to %s", verdict->bystander.doing);
}

static void present_labels(const struct goc_report *report, struct goc_doc *doc, const struct goc_labels *labels)
{
    size_t shown = report->options->all ? labels->all.len : CF_MIN(labels->all.len, (size_t)LABELS_SHOWN);
    goc_say(doc, GOC_PLAIN, "  labels:");
    for (const struct goc_label *label = labels->all.items; label < labels->all.items + shown; label++) {
        size_t length = strlen(label->value);
        size_t kept = report->options->all ? length : goc_utf8_prefix(label->value, length, LABEL_BYTES);
        goc_say(doc, GOC_PLAIN, label > labels->all.items ? ", " : " ");
        goc_say(doc, GOC_DATA, "%s=%.*s%s", label->key, (int)kept, label->value, kept < length ? "..." : "");
    }
    goc_line(doc, GOC_DIM, "%s", shown < labels->all.len ? " ... (--all shows the rest)" : "");
}

/* The line where the stack ran out is any of the recursion's, so this names the program's own part of it. */
static void present_recursion(struct goc_doc *doc, const struct goc_stack *stack)
{
    const struct goc_call *period = stack->calls + stack->cycle.start;
    size_t own = 0;
    for (size_t i = stack->cycle.period; i-- > 0;) {
        if (period[i].system || goc_is_standard_location(period[i].location) || own++ >= LINKS_ON_A_LINE)
            continue;
        goc_say(doc, GOC_PLAIN, own == 1 ? "  recursion: " : " -> ");
        goc_say_call(doc, &period[i]);
    }
    size_t others = stack->cycle.period - CF_MIN(own, (size_t)LINKS_ON_A_LINE);
    if (own > 0 && others > 0)
        goc_say(doc, GOC_PLAIN, " and %zu other call%s", others, goc_plural(others));
    if (own > 0)
        goc_line(doc, GOC_PLAIN, ", %s times", goc_human_count(stack->cycle.repeats).text);
}

void goc_present_cause(const struct goc_report *report, struct goc_doc *doc, const struct goc_crash_view *view)
{
    const struct goc_verdict *verdict = view->verdict;
    goc_present_bad_address(report, doc, view);
    goc_present_thread_users(doc, view);
    if (verdict->bystander.stack != NULL)
        present_bystander(doc, verdict);
    if (verdict->stack != NULL && verdict->message != NULL && strcmp(verdict->message, "stack overflow") == 0)
        present_recursion(doc, verdict->stack);
    if (view->channel != NULL)
        present_channel(doc, view->channel);
    if (view->nil != NULL)
        present_nil(doc, view->nil);
    if (view->verdict->kind == GOC_CRASH_PANIC && view->verdict->panics.len > 0)
        present_chain(report, doc, &view->chains[view->verdict->panics.len - 1]);
    if (view->race != NULL)
        present_race(report, doc, view->race);
    if (view->labels != NULL && view->labels->all.len > 0)
        present_labels(report, doc, view->labels);
}
