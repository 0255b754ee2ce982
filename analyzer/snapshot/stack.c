#include "analyzer/snapshot/stack.h"

const struct goc_call *goc_user_call(const struct goc_stack *stack)
{
    for (size_t i = 0; i < stack->len; i++)
        if (!stack->calls[i].system)
            return &stack->calls[i];
    return NULL;
}

const struct goc_call *goc_waiting_call(const struct goc_stack *stack)
{
    for (size_t i = 0; i < stack->len; i++)
        if (!stack->calls[i].system && !goc_is_standard_location(stack->calls[i].location))
            return &stack->calls[i];
    return goc_user_call(stack);
}

const struct goc_call *goc_find_call(const struct goc_stack *stack, const char *symbol)
{
    for (size_t i = 0; i < stack->len; i++)
        if (stack->calls[i].location->symbol != NULL && strcmp(stack->calls[i].location->symbol, symbol) == 0)
            return &stack->calls[i];
    return NULL;
}
