#include "analyzer/analysis/locals/locals.h"

#include "analyzer/analysis/crash/calls.h"
#include "analyzer/extract/stacks.h"
#include "analyzer/values/format/literal.h"
#include "analyzer/values/variables/arguments.h"

/* NULL stays NULL. */
static enum cf_status keep_text(struct cf_arena *arena, const char *text, const char **out)
{
    *out = text != NULL ? cf_arena_copy(arena, text, strlen(text)) : NULL;
    return text == NULL || *out != NULL ? CF_OK : CF_NO_MEMORY;
}

/* Reading and formatting take far more memory than the text that is kept, so they use `scratch`. */
static enum cf_status format_locals(struct goc_runtime *rt, const struct goc_call_walk *walk,
                                    const struct goc_format_limits *limits, struct cf_arena *scratch,
                                    struct goc_call_variables *out)
{
    struct cf_arena *arena = rt->query->arena;
    struct goc_locals locals = { 0 };
    out->known = goc_read_locals(walk, scratch, &locals) == CF_OK && walk->u.frame.site->func.module != NULL;
    if (!out->known)
        return CF_OK;
    CF_TRY(goc_recover_arguments(walk, true, scratch, &locals));
    CF_EACH (local, &locals.all) {
        struct goc_shown_variable shown = { .kind = goc_role_name(local->variable->role),
                                            .recovered = goc_source_name(local->source),
                                            .shadowed = local->shadowed };
        const char *text = local->available ? goc_format_value(scratch, local->value, limits) : NULL;
        CF_TRY(keep_text(arena, local->variable->name, &shown.name));
        CF_TRY(keep_text(arena, local->value.type->name, &shown.type));
        if (text != NULL && strcmp(text, GOC_UNAVAILABLE) != 0) {
            CF_TRY(keep_text(arena, text, &shown.text));
            CF_TRY(keep_text(arena, goc_short_name(scratch, shown.type), &shown.short_type));
        }
        CF_TRY(CF_PUSH(arena, &out->all, shown));
    }
    return goc_spend(rt->query, 1 + locals.all.len);
}

static enum cf_status read_variables(struct goc_runtime *rt, const struct goc_call_walk *walk,
                                     const struct goc_format_limits *limits, struct goc_call_variables *out)
{
    struct cf_arena scratch = { 0 };
    enum cf_status status = format_locals(rt, walk, limits, &scratch, out);
    cf_arena_fini(&scratch);
    return status;
}

enum cf_status goc_read_call_variables(struct goc_runtime *rt, const struct goc_g *g, const struct goc_call *call,
                                       const struct goc_format_limits *limits, struct goc_call_variables *out)
{
    struct goc_call_walk walk;
    *out = (struct goc_call_variables){ 0 };
    return goc_calls_find(&walk, rt, g, call) ? read_variables(rt, &walk, limits, out) : CF_OK;
}

enum cf_status goc_read_stack_variables(struct goc_runtime *rt, const struct goc_g *g, bool with_system,
                                        const struct goc_format_limits *limits, const struct goc_call_variables **out)
{
    const struct goc_stack *stack = goc_stack_of(rt, g);
    struct goc_call_variables *frames = CF_NEW(rt->query->arena, struct goc_call_variables, stack->len);
    if (frames == NULL)
        return CF_NO_MEMORY;
    struct goc_call_walk walk;
    goc_calls_begin(&walk, rt, g);
    for (size_t i = 0; i < stack->len; i++)
        if ((with_system || !stack->calls[i].system) && goc_calls_seek(&walk, stack, i))
            CF_TRY(read_variables(rt, &walk, limits, &frames[i]));
    *out = frames;
    return CF_OK;
}
