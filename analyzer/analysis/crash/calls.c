#include "analyzer/analysis/crash/calls.h"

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
