/* Whether a process hung rather than crashed, and which of its tests did. */
#pragma once

#include "analyzer/snapshot/verdict.h"

/* It was ended from outside, or not at all. */
bool goc_did_not_crash(const struct goc_verdict *verdict);

/* The alarm of `go test -timeout` ended it. */
bool goc_is_test_timeout(const struct goc_verdict *verdict);

static inline bool goc_may_have_hung(const struct goc_verdict *verdict)
{
    return goc_did_not_crash(verdict) || goc_is_test_timeout(verdict);
}

/* Whether that alarm ended it while some test was running, as far as `goroutines`, which may be NULL, tells. */
bool goc_has_hung_test(const struct goc_verdict *verdict, const struct goc_goroutine_list *goroutines);

/* The test, subtest or example that a stack is running; NULL if none, or if that only waits for its turn or others. */
const struct goc_call *goc_running_test(const struct goc_stack *stack);
