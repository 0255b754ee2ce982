#include "analyzer/report/common/locals.h"

#include "analyzer/analysis/crash/calls.h"
#include "analyzer/report/common/frames.h"
#include "analyzer/values/format/literal.h"
#include "corefile/base/limits.h"

enum {
    DIGEST_VARIABLES = 12,
    MAX_OUTPUT = 1 << 26
};

struct goc_format_limits goc_chosen_limits(const struct goc_report_options *options, struct goc_format_limits limits)
{
    if (options->depth >= 0)
        limits.depth = (unsigned)CF_MIN(options->depth, (int64_t)CF_MAX_NESTING);
    if (options->length >= 0)
        limits.length = limits.text = (uint64_t)options->length;
    if (options->depth >= 0 || options->length >= 0)
        limits.total = MAX_OUTPUT;
    return limits;
}

static bool has_dwarf(const struct goc_report *report)
{
    return report->target->rt != NULL && goc_types_have_dwarf(report->target->rt->types);
}

bool goc_shows_locals(const struct goc_report *report)
{
    return report->options->locals && has_dwarf(report);
}

void goc_prepare_locals(const struct goc_report *report)
{
    if (report->options->locals && !has_dwarf(report))
        cf_damage_remark(report->target->query->damage,
                         "--locals shows nothing without DWARF; give a debug file with --debug-file");
}

/* The variables of one call, and the memory for their text. */
struct listing {
    const struct goc_report *report;
    struct goc_locals locals;
    struct cf_arena arena;
};

static bool read_listing(const struct goc_call_walk *walk, struct listing *listing)
{
    return goc_read_locals(walk, &listing->arena, &listing->locals) == CF_OK && walk->u.frame.site->func.module != NULL;
}

static const char *text_of(struct listing *listing, const struct goc_local *local)
{
    struct goc_format_limits limits = goc_chosen_limits(listing->report->options, goc_brief_limits);
    return goc_format_value(listing->report->target->rt, &listing->arena, local->value, &limits);
}

static bool is_shown(struct listing *listing, const struct goc_local *local, const char **text)
{
    *text = local->available ? text_of(listing, local) : NULL;
    return *text != NULL && strcmp(*text, GOC_UNAVAILABLE) != 0;
}

static void describe_listing(struct listing *listing, struct goc_sink *out, const char *key)
{
    static const char *const roles[] = {
        [GOC_ROLE_ARGUMENT] = "argument", [GOC_ROLE_RESULT] = "result", [GOC_ROLE_LOCAL] = "local"
    };
    goc_begin_list(out, key);
    CF_EACH (local, &listing->locals.all) {
        const char *text = NULL;
        bool shown = is_shown(listing, local, &text);
        goc_begin_record(out, NULL);
        goc_put_name(out, "name", local->variable->name);
        goc_put_name(out, "type", local->value.type->name);
        goc_put_name(out, "kind", roles[local->variable->role]);
        goc_put_bool(out, "available", shown);
        goc_put_text(out, "value", shown ? text : NULL);
        if (local->shadowed)
            goc_put_bool(out, "shadowed", true);
        goc_end_record(out);
    }
    goc_end_list(out);
}

/* Leaves the last line open. A literal names its type, so that is not said twice. */
static void present_listing(struct listing *listing, struct goc_doc *doc, const char *indent, size_t most)
{
    size_t lines = 0;
    size_t gone = 0;
    CF_EACH (local, &listing->locals.all) {
        const char *text = NULL;
        if (!is_shown(listing, local, &text)) {
            local->available = false;
            continue;
        }
        if (++lines > most)
            continue;
        const char *type = goc_short_name(&listing->arena, local->value.type->name);
        goc_end_line(doc);
        goc_say(doc, GOC_STRONG, "%s%s", indent, local->variable->name);
        if (listing->report->options->redact || !cf_has_prefix(text + (text[0] == '&'), type + (type[0] == '*')))
            goc_say(doc, GOC_TYPE, " %s", type);
        goc_say(doc, GOC_PLAIN, "%s = ", local->shadowed ? " (shadowed)" : "");
        goc_say(doc, GOC_DATA, "%s", text);
    }
    if (lines > most) {
        goc_end_line(doc);
        goc_say(doc, GOC_DIM, "%s%zu more: ", indent, lines - most);
        goc_say(doc, GOC_COMMAND, "gocore goroutines --locals");
    }
    CF_EACH (local, &listing->locals.all) {
        if (local->available)
            continue;
        if (gone++ == 0)
            goc_end_line(doc);
        goc_say(doc, GOC_DIM, "%s%s", gone == 1 ? indent : ", ", local->variable->name);
    }
    if (gone > 0)
        goc_say(doc, GOC_DIM, " = " GOC_UNAVAILABLE);
}

void goc_describe_locals(const struct goc_report *report, struct goc_sink *out, const char *key, const struct goc_g *g,
                         const struct goc_call *call)
{
    struct goc_call_walk walk;
    struct listing listing = { report };
    if (has_dwarf(report) && goc_calls_find(&walk, report->target->rt, g, call) && read_listing(&walk, &listing))
        describe_listing(&listing, out, key);
    else
        goc_put_null(out, key);
    cf_arena_fini(&listing.arena);
}

void goc_present_locals(const struct goc_report *report, struct goc_doc *doc, const struct goc_g *g,
                        const struct goc_call *call)
{
    struct goc_call_walk walk;
    struct listing listing = { report };
    if (has_dwarf(report) && goc_calls_find(&walk, report->target->rt, g, call) && read_listing(&walk, &listing) &&
        listing.locals.all.len > 0) {
        goc_end_line(doc);
        goc_begin_group(doc);
        goc_say(doc, GOC_STRONG, "Variables in ");
        goc_say(doc, GOC_FUNCTION, "%s", call->location->function);
        present_listing(&listing, doc, "", report->options->all ? SIZE_MAX : DIGEST_VARIABLES);
        goc_end_line(doc);
        goc_end_group(doc);
    }
    cf_arena_fini(&listing.arena);
}

struct annotation {
    const struct goc_report *report;
    const struct goc_stack *stack;
    struct goc_call_walk *walk;
};

static bool read_annotation(const struct annotation *annotation, size_t index, struct listing *listing)
{
    *listing = (struct listing){ annotation->report };
    return (annotation->report->options->all || !annotation->stack->calls[index].system) &&
           goc_calls_seek(annotation->walk, annotation->stack, index) && read_listing(annotation->walk, listing);
}

static void describe_annotation(const void *context, struct goc_sink *out, size_t index)
{
    struct listing listing;
    if (read_annotation(context, index, &listing))
        describe_listing(&listing, out, "locals");
    cf_arena_fini(&listing.arena);
}

static void present_annotation(const void *context, struct goc_doc *doc, size_t index)
{
    struct listing listing;
    goc_say(doc, GOC_DIM, "  frame %zu", index);
    if (read_annotation(context, index, &listing))
        present_listing(&listing, doc, "    ", SIZE_MAX);
    cf_arena_fini(&listing.arena);
}

void goc_describe_goroutine_stack(const struct goc_report *report, struct goc_sink *out, const struct goc_g *g)
{
    struct goc_call_walk walk;
    struct annotation annotation = { report, goc_stack_of(report->target->rt, g), &walk };
    struct goc_annotator annotator = { .describe = describe_annotation, .context = &annotation };
    if (goc_shows_locals(report))
        goc_calls_begin(&walk, report->target->rt, g);
    goc_describe_annotated_stack(out, annotation.stack, goc_shows_locals(report) ? &annotator : NULL);
}

void goc_present_goroutine_stack(const struct goc_report *report, struct goc_doc *doc, const struct goc_g *g,
                                 size_t most)
{
    struct goc_call_walk walk;
    struct annotation annotation = { report, goc_stack_of(report->target->rt, g), &walk };
    struct goc_annotator annotator = { .present = present_annotation, .context = &annotation };
    if (goc_shows_locals(report))
        goc_calls_begin(&walk, report->target->rt, g);
    goc_present_annotated_stack(doc, annotation.stack, report->options->all, most,
                                goc_shows_locals(report) ? &annotator : NULL);
}
