#include "analyzer/snapshot/hang.h"

bool goc_did_not_crash(const struct goc_verdict *verdict)
{
    if (verdict->kind == GOC_CRASH_KILLED)
        return !verdict->ending.for_memory;
    return verdict->kind == GOC_CRASH_NONE || (verdict->kind == GOC_CRASH_SIGNAL && !verdict->self_inflicted);
}

static bool is_in(const struct goc_call *call, const char *prefix)
{
    return call != NULL && call->location->function != NULL && cf_has_prefix(call->location->function, prefix);
}

bool goc_is_test_timeout(const struct goc_verdict *verdict)
{
    return verdict->kind == GOC_CRASH_PANIC && verdict->stack != NULL &&
           is_in(goc_user_call(verdict->stack), "testing.(*M).startAlarm");
}

const struct goc_call *goc_running_test(const struct goc_stack *stack)
{
    const struct goc_call *runner = goc_find_call(stack, "testing.tRunner");
    if (runner == NULL)
        runner = goc_find_call(stack, "testing.runExample");
    if (runner == NULL || is_in(goc_user_call(stack), "testing."))
        return NULL;
    /* A cleanup function is called through the testing package's own frames. */
    for (const struct goc_call *call = runner; call-- > stack->calls;)
        if (!call->system && !is_in(call, "testing."))
            return call;
    return NULL;
}

bool goc_has_hung_test(const struct goc_verdict *verdict, const struct goc_goroutine_list *goroutines)
{
    if (goroutines == NULL || !goc_is_test_timeout(verdict))
        return false;
    CF_EACH (group, &goroutines->groups)
        if (goc_running_test((*group)->stack) != NULL)
            return true;
    return false;
}
