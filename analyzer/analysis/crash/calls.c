#include "analyzer/analysis/crash/calls.h"

enum {
    MAX_DYING_FRAMES = 64
};

bool goc_calls_seek(struct goc_call_walk *walk, const struct goc_stack *stack, size_t index)
{
    uint64_t count = 1 + (index < stack->elided_at ? index : index + stack->elided);
    while (walk->count < count) {
        if (!goc_calls_next(walk))
            return false;
    }
    return goc_walk_location(walk) == stack->calls[index].location;
}

bool goc_calls_find(struct goc_call_walk *walk, struct goc_runtime *rt, const struct goc_g *g,
                    const struct goc_call *call)
{
    if (g == NULL || call == NULL || call->location == NULL)
        return false;
    for (goc_calls_begin(walk, rt, g); goc_calls_next(walk);) {
        if (goc_walk_location(walk) == call->location)
            return true;
    }
    return false;
}

bool goc_unwind_to_throw(struct goc_unwinder *u, struct goc_runtime *rt, const struct cf_thread *thread)
{
    if (thread == NULL)
        return false;
    goc_unwind_thread(u, rt, rt->process, rt->native, thread);
    for (int i = 0; i < MAX_DYING_FRAMES && goc_unwind_next(u); i++) {
        const char *name = u->frame.site->func.module != NULL ? u->frame.site->func.name : "";
        if (strcmp(name, "runtime.throw") == 0 || strcmp(name, "runtime.fatal") == 0)
            return true;
    }
    return false;
}

const struct goc_stack *goc_stack_from(struct cf_arena *arena, const struct goc_stack *whole, size_t start)
{
    struct goc_stack *stack = CF_NEW(arena, struct goc_stack, 1);
    if (stack == NULL || start == 0)
        return whole;
    *stack = *whole;
    stack->calls += start;
    stack->len -= start;
    stack->elided_at -= start;
    if (stack->cycle.start >= start)
        stack->cycle.start -= start;
    else
        stack->cycle = (struct goc_cycle){ 0 };
    return stack;
}
