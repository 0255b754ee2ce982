#include "analyzer/export/text_traceback.h"

/* `arguments` is as in goc_printed. */
static enum cf_status copy_stack(struct cf_arena *arena, const struct goc_stack *stack, const char *arguments,
                                 struct goc_traceback_stack *out)
{
    struct goc_traceback_call *calls = CF_NEW(arena, struct goc_traceback_call, stack->len + 1);
    if (calls == NULL)
        return CF_NO_MEMORY;
    for (size_t i = 0; i < stack->len; i++) {
        const struct goc_call *call = &stack->calls[i];
        calls[i] = (struct goc_traceback_call){ call->location, arguments, call->pc, .offset = call->offset };
        arguments = arguments != NULL ? arguments + strlen(arguments) + 1 : NULL;
        calls[i].arguments = call->location->inlined ? NULL : calls[i].arguments;
    }
    *out = (struct goc_traceback_stack){ calls, stack->len, stack->elided_at, stack->elided,
                                         stack->status == CF_LIMIT || stack->status == CF_TRUNCATED };
    return CF_OK;
}

static enum cf_status add_goroutine(struct cf_arena *arena, const struct goc_goroutine *g,
                                    struct goc_traceback *traceback)
{
    static const struct goc_printed nothing;
    const struct goc_printed *printed = g->printed != NULL ? g->printed : &nothing;
    struct goc_traceback_goroutine entry = { g, .bubble = printed->bubble };
    CF_TRY(copy_stack(arena, g->stack, printed->arguments, &entry.stack));
    CF_EACH (ancestor, &printed->ancestors.all) {
        struct goc_traceback_ancestor copy = { ancestor->id, *ancestor->creator };
        CF_TRY(copy_stack(arena, ancestor->stack, NULL, &copy.stack));
        CF_TRY(CF_PUSH(arena, &entry.ancestors, copy));
    }
    return CF_PUSH(arena, &traceback->goroutines, entry);
}

enum cf_status goc_traceback_of_dump(struct cf_arena *arena, const struct goc_dump *dump, struct goc_traceback *out)
{
    const struct goc_verdict *verdict = &dump->verdict;
    *out = (struct goc_traceback){ verdict, .has_runtime_stack = dump->runtime_stack != NULL };
    out->labels = dump->labels_in_brackets ? GOC_LABELS_WITH_STATE : GOC_LABELS_AFTER_STATE;
    out->signal = (struct goc_traceback_signal){
        verdict->fault.name,         dump->signal_pc, dump->signal_m, (uint64_t)(int64_t)verdict->signal.code,
        verdict->signal.has_address, verdict->in_c
    };
    if (out->has_runtime_stack)
        CF_TRY(copy_stack(arena, dump->runtime_stack, NULL, &out->runtime_stack));
    const struct goc_goroutine *first = verdict->goroutine != NULL ? verdict->goroutine : dump->first;
    CF_TRY(first != NULL ? add_goroutine(arena, first, out) : CF_OK);
    for (size_t i = 0; i < dump->goroutines.len; i++)
        if (&dump->goroutines.items[i] != first)
            CF_TRY(add_goroutine(arena, &dump->goroutines.items[i], out));
    return CF_OK;
}
