#include "analyzer/report/crash/cause.h"

#include "analyzer/analysis/crash/error_chain.h"
#include "analyzer/analysis/crash/map_race.h"
#include "analyzer/analysis/crash/nil_pointer.h"
#include "analyzer/report/common/frames.h"
#include "analyzer/values/format/format.h"

#include <inttypes.h>

enum {
    LINKS_ON_A_LINE = 4,
    LINKS_SHOWN = 12,
    USERS_SHOWN = 4
};

struct cause {
    const struct goc_verdict *verdict;
    struct goc_error_chain *chains; /* parallel to the panics */
    struct goc_nil_pointer nil;
    struct goc_map_race race;
    bool has_nil;
    bool has_race;
};

static const char memo_key;

static const struct cause *cause_of(const struct goc_report *report)
{
    return cf_map_get(&report->target->memo, (uintptr_t)&memo_key);
}

enum cf_status goc_prepare_cause(struct goc_target *target, const struct goc_verdict *verdict)
{
    struct cause *cause = CF_NEW(target->query->arena, struct cause, 1);
    struct goc_error_chain *chains = CF_NEW(target->query->arena, struct goc_error_chain, verdict->panics.len + 1);
    if (cause == NULL || chains == NULL)
        return CF_NO_MEMORY;
    *cause = (struct cause){ verdict, chains };
    for (size_t i = 0; i < verdict->panics.len; i++)
        CF_TRY(goc_read_error_chain(target->rt, verdict->panics.items[i].value, &chains[i]));
    cause->has_nil = goc_find_nil_pointer(target->rt, verdict, &cause->nil);
    cause->has_race = goc_find_map_race(target->rt, verdict, &cause->race) == CF_OK;
    return cf_map_put(target->query->arena, &target->memo, (uintptr_t)&memo_key, cause);
}

static const char *text_of(const struct goc_report *report, struct goc_value value, enum goc_typing typing,
                           unsigned depth)
{
    struct goc_format_limits limits = goc_brief_limits;
    limits.typing = typing;
    limits.depth = depth;
    return goc_format_value(report->target->rt, report->target->query->arena, value, &limits);
}

void goc_describe_panic_value(const struct goc_report *report, struct goc_sink *out, const struct goc_panic *panic)
{
    const struct cause *cause = cause_of(report);
    const struct goc_error_chain *chain = &cause->chains[panic - cause->verdict->panics.items];
    const struct goc_value *value = chain->links.len > 0 ? &chain->links.items->value : NULL;
    goc_put_name(out, "type", value != NULL ? value->type->name : NULL);
    goc_put_text(out, "value",
                 value != NULL ? text_of(report, *value, GOC_TYPE_DECLARED, goc_brief_limits.depth) : NULL);
    goc_begin_list(out, "wrapped");
    CF_EACH (link, &chain->links) {
        if (link->depth == 0)
            continue;
        goc_begin_record(out, NULL);
        goc_put_count(out, "depth", link->depth);
        goc_put_name(out, "type", link->value.type->name);
        goc_put_text(out, "message", link->message);
        goc_put_text(out, "value", text_of(report, link->value, GOC_TYPE_DECLARED, goc_brief_limits.depth));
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
        goc_put_count(out, "goroutine", user->g->id);
        goc_put_name(out, "operation", user->operation);
        goc_put_bool(out, "same_map", user->same_map);
        goc_describe_call(out, "frame", user->call);
        goc_end_record(out);
    }
    goc_end_list(out);
    goc_end_record(out);
}

void goc_describe_cause(const struct goc_report *report, struct goc_sink *out)
{
    const struct cause *cause = cause_of(report);
    goc_put_name(out, "nil_expression", cause->has_nil ? cause->nil.expression : NULL);
    goc_put_name(out, "nil_type", cause->has_nil ? cause->nil.type->name : NULL);
    goc_put_name(out, "nil_field", cause->has_nil ? cause->nil.field : NULL);
    if (cause->has_race)
        describe_race(out, &cause->race);
    else
        goc_put_null(out, "map");
}

static void present_nil(struct goc_doc *doc, const struct goc_nil_pointer *nil)
{
    goc_say(doc, GOC_TYPE, "  %s", nil->expression);
    goc_say(doc, GOC_ALERT, " is nil");
    if (nil->field != NULL) {
        goc_say(doc, GOC_PLAIN, ", %s ", nil->use == GOC_NIL_WRITTEN ? "writing" : "reading");
        goc_say(doc, GOC_TYPE, "%s", nil->field);
    } else if (nil->use == GOC_NIL_CALLED) {
        goc_say(doc, GOC_PLAIN, ", calling %s", nil->type->kind == GOC_KIND_FUNC ? "it" : "a method of it");
    }
    goc_end_line(doc);
}

/* "*main.QuotaError{Used: 1200}". The error that a link wraps follows it, so its own fields need no depth. */
static void say_link(const struct goc_report *report, struct goc_doc *doc, const struct goc_error_link *link, bool last)
{
    struct goc_value value = link->value;
    goc_say(doc, GOC_TYPE, "%s", value.type->name);
    if (link->only_wraps && !last)
        return;
    if (value.type->kind == GOC_KIND_POINTER && goc_deref(value).status == CF_OK)
        value = goc_deref(value);
    const char *text = text_of(report, value, GOC_TYPE_IMPLIED, last ? goc_brief_limits.depth : 1);
    goc_say(doc, GOC_DATA, text[0] == '{' ? "%s" : "(%s)", text);
}

/* A plain string or number, or one of the runtime's own errors. */
static bool is_told_by_message(struct goc_types *types, const struct goc_type *type)
{
    bool has_text = goc_type_has_method(types, type, "Error") || goc_type_has_method(types, type, "String");
    return (!has_text && (type->kind < GOC_KIND_ARRAY || type->kind == GOC_KIND_STRING)) ||
           cf_has_prefix(type->name + (type->name[0] == '*'), "runtime.");
}

static void present_chain(const struct goc_report *report, struct goc_doc *doc, const struct goc_error_chain *chain)
{
    const struct goc_error_link *links = chain->links.items;
    size_t count = chain->links.len;
    if (count == 0 || is_told_by_message(report->target->rt->types, links->value.type))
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
        say_link(report, doc, &links[i], i + 1 == count || links[i + 1].depth <= links[i].depth);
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
        goc_say(doc, GOC_PLAIN, "  also in %s: ", user->same_map ? "this map" : "map code, perhaps for another map");
        goc_say(doc, GOC_STRONG, "goroutine %" PRIu64, user->g->id);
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

void goc_present_cause(const struct goc_report *report, struct goc_doc *doc)
{
    const struct cause *cause = cause_of(report);
    if (cause->has_nil)
        present_nil(doc, &cause->nil);
    if (cause->verdict->kind == GOC_CRASH_PANIC && cause->verdict->panics.len > 0)
        present_chain(report, doc, &cause->chains[cause->verdict->panics.len - 1]);
    if (cause->has_race)
        present_race(report, doc, &cause->race);
}
