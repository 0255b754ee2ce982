#include "analyzer/report/common/locals.h"

#include "analyzer/analysis/address/argument_words.h"
#include "analyzer/analysis/crash/calls.h"
#include "analyzer/analysis/locals/locals.h"
#include "analyzer/report/common/frames.h"
#include "analyzer/values/format/literal.h"
#include "corefile/base/limits.h"

#include <inttypes.h>

enum {
    DIGEST_VARIABLES = 12,
    MAX_OUTPUT = 1 << 26
};

struct goc_format_limits goc_chosen_limits(const struct goc_report_options *options, struct goc_format_limits limits)
{
    limits.as_structs = options->structs;
    if (options->depth >= 0)
        limits.depth = (unsigned)CF_MIN(options->depth, (int64_t)CF_MAX_NESTING);
    if (options->length >= 0)
        limits.length = limits.text = (uint64_t)options->length;
    if (options->depth >= 0 || options->length >= 0)
        limits.total = MAX_OUTPUT;
    return limits;
}

/* Only who asks for more than the verdict pays for a walk of the heap. */
static struct goc_word_reader word_reader(const struct goc_report *report, const struct goc_format_limits *limits)
{
    bool walks_heap = (report->options->locals || report->options->heap) && !report->target->process->shrunk &&
                      report->snapshot.identity->origin != CF_ORIGIN_LIVE;
    return (struct goc_word_reader){ report->target, walks_heap ? goc_census(report->target) : NULL, limits };
}

static struct goc_format_limits variable_limits(const struct goc_report *report)
{
    struct goc_format_limits limits = goc_chosen_limits(report->options, goc_brief_limits);
    limits.conceals = report->digest;
    return limits;
}

enum cf_status goc_prepare_call_variables(const struct goc_report *report, const struct goc_goroutine *goroutine,
                                          const struct goc_call *call, struct goc_call_variables *out)
{
    if (!goc_has(&report->snapshot, GOC_HAS_MEMORY) || goroutine == NULL)
        return CF_OK;
    struct goc_format_limits limits = variable_limits(report);
    if (goc_has(&report->snapshot, GOC_HAS_VARIABLES))
        return goc_read_call_variables(report->target->rt, goroutine->g, call, &limits, out);
    struct goc_word_reader reader = word_reader(report, &limits);
    struct goc_call_walk walk;
    return goc_calls_find(&walk, report->target->rt, goroutine->g, call) ? goc_read_call_words(&reader, &walk, out)
                                                                         : CF_OK;
}

static enum cf_status read_stack_words(const struct goc_report *report, const struct goc_goroutine *goroutine,
                                       const struct goc_format_limits *limits, const struct goc_call_variables **out)
{
    const struct goc_stack *stack = goroutine->stack;
    struct goc_word_reader reader = word_reader(report, limits);
    struct goc_call_variables *frames = CF_NEW(report->query->arena, struct goc_call_variables, stack->len);
    if (frames == NULL)
        return CF_NO_MEMORY;
    struct goc_call_walk walk;
    goc_calls_begin(&walk, report->target->rt, goroutine->g);
    for (size_t i = 0; i < stack->len; i++)
        if ((report->options->all || !stack->calls[i].system) && goc_calls_seek(&walk, stack, i))
            CF_TRY(goc_read_call_words(&reader, &walk, &frames[i]));
    *out = frames;
    return CF_OK;
}

enum cf_status goc_prepare_stack_variables(const struct goc_report *report, const struct goc_goroutine *goroutine,
                                           const struct goc_call_variables **out)
{
    if (!goc_has(&report->snapshot, GOC_HAS_MEMORY) || goroutine == NULL)
        return CF_OK;
    struct goc_format_limits limits = variable_limits(report);
    if (!goc_has(&report->snapshot, GOC_HAS_VARIABLES))
        return read_stack_words(report, goroutine, &limits, out);
    return goc_read_stack_variables(report->target->rt, goroutine->g, report->options->all, &limits, out);
}

void goc_describe_argument_words(struct goc_sink *out, const struct goc_call_variables *variables)
{
    if (variables->words == NULL)
        return;
    goc_begin_record(out, "arguments");
    goc_put_text(out, "words", variables->words);
    goc_begin_list(out, "pointers");
    CF_EACH (pointer, &variables->pointers) {
        goc_begin_record(out, NULL);
        goc_put_word(out, "value", pointer->value);
        goc_put_bool(out, "guessed", pointer->guessed);
        goc_put_name(out, "points_to", pointer->what);
        goc_put_text(out, "text", pointer->text);
        goc_end_record(out);
    }
    goc_end_list(out);
    goc_end_record(out);
}

/* Leaves the last line open. */
static void say_words(struct goc_doc *doc, const struct goc_call_variables *variables, const char *indent)
{
    goc_end_line(doc);
    goc_say(doc, GOC_PLAIN, "%sargument words: ", indent);
    goc_say(doc, GOC_DATA, "%s", variables->words);
    CF_EACH (pointer, &variables->pointers) {
        goc_end_line(doc);
        goc_say(doc, GOC_PLAIN, "%s", indent);
        goc_say(doc, GOC_DATA, "0x%" PRIx64, pointer->value);
        goc_say(doc, GOC_TYPE, "%s: %s%s", pointer->guessed ? "?" : "", pointer->what,
                pointer->text != NULL ? " = " : "");
        if (pointer->text != NULL)
            goc_say(doc, GOC_DATA, "%s", pointer->text);
    }
}

void goc_describe_variables(struct goc_sink *out, const char *key, const struct goc_call_variables *variables)
{
    if (!variables->known) {
        goc_put_null(out, key);
        return;
    }
    goc_begin_list(out, key);
    CF_EACH (variable, &variables->all) {
        goc_begin_record(out, NULL);
        goc_put_name(out, "name", variable->name);
        goc_put_name(out, "type", variable->type);
        goc_put_name(out, "kind", variable->kind);
        goc_put_bool(out, "available", variable->text != NULL);
        goc_put_text(out, "value", variable->text);
        if (variable->recovered != NULL)
            goc_put_name(out, "recovered", variable->recovered);
        if (variable->shadowed)
            goc_put_bool(out, "shadowed", true);
        goc_end_record(out);
    }
    goc_end_list(out);
}

/* Leaves the last line open. A literal names its type, so that is not said twice. */
static void say_variables(const struct goc_report *report, struct goc_doc *doc,
                          const struct goc_call_variables *variables, const char *indent, size_t most)
{
    size_t lines = 0;
    size_t gone = 0;
    if (variables->words != NULL)
        say_words(doc, variables, indent);
    CF_EACH (variable, &variables->all) {
        const char *text = variable->text;
        const char *type = variable->short_type;
        if (text == NULL || ++lines > most)
            continue;
        goc_end_line(doc);
        goc_say(doc, GOC_STRONG, "%s%s", indent, variable->name);
        if (report->options->redact || !cf_has_prefix(text + (text[0] == '&'), type + (type[0] == '*')))
            goc_say(doc, GOC_TYPE, " %s", type);
        goc_say(doc, GOC_PLAIN, "%s = ", variable->shadowed ? " (shadowed)" : "");
        goc_say(doc, GOC_DATA, "%s", text);
        if (variable->recovered != NULL)
            goc_say(doc, GOC_DIM, "  // %s", strcmp(variable->recovered, "passed") == 0 ? "as passed" : "a guess");
    }
    if (lines > most) {
        goc_end_line(doc);
        goc_say(doc, GOC_DIM, "%s%zu more: ", indent, lines - most);
        goc_say(doc, GOC_COMMAND, "gocore goroutines --locals");
    }
    CF_EACH (variable, &variables->all) {
        if (variable->text != NULL)
            continue;
        if (gone++ == 0)
            goc_end_line(doc);
        goc_say(doc, GOC_DIM, "%s%s", gone == 1 ? indent : ", ", variable->name);
    }
    if (gone > 0)
        goc_say(doc, GOC_DIM, " = " GOC_UNAVAILABLE);
}

void goc_present_variables(const struct goc_report *report, struct goc_doc *doc, const struct goc_call *call,
                           const struct goc_call_variables *variables)
{
    if (variables->all.len == 0 && variables->words == NULL)
        return;
    goc_end_line(doc);
    goc_begin_group(doc);
    goc_say(doc, GOC_STRONG, "Variables in ");
    goc_say(doc, GOC_FUNCTION, "%s", call->location->function);
    say_variables(report, doc, variables, "", report->options->all ? SIZE_MAX : DIGEST_VARIABLES);
    goc_end_line(doc);
    goc_end_group(doc);
}

static void describe_annotation(const void *context, struct goc_sink *out, size_t index)
{
    const struct goc_call_variables *variables = context;
    if (variables[index].known)
        goc_describe_variables(out, "locals", &variables[index]);
    goc_describe_argument_words(out, &variables[index]);
}

void goc_describe_stack_with(struct goc_sink *out, const struct goc_stack *stack,
                             const struct goc_call_variables *variables)
{
    struct goc_annotator annotator = { .describe = describe_annotation, .context = variables };
    goc_describe_annotated_stack(out, stack, variables != NULL ? &annotator : NULL);
}

struct annotation {
    const struct goc_report *report;
    const struct goc_call_variables *variables;
};

static void present_annotation(const void *context, struct goc_doc *doc, size_t index)
{
    const struct annotation *annotation = context;
    goc_say(doc, GOC_DIM, "  frame %zu", index);
    say_variables(annotation->report, doc, &annotation->variables[index], "    ", SIZE_MAX);
}

void goc_present_stack_with(const struct goc_report *report, struct goc_doc *doc, const struct goc_stack *stack,
                            const struct goc_call_variables *variables, size_t most)
{
    struct annotation annotation = { report, variables };
    struct goc_annotator annotator = { .present = present_annotation, .context = &annotation };
    goc_present_annotated_stack(doc, stack, report->options->all, most, variables != NULL ? &annotator : NULL);
}
