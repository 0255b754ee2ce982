#include "analyzer/binary/frame_role.h"

#include "corefile/base/bytes.h"

/* By name, since function ids shift between releases. */
static const struct {
    const char *function;
    enum goc_frame_role role;
} roles[] = {
    { "runtime.sigtramp", GOC_ROLE_SIGNAL_ENTRY },
    { "runtime.cgoSigtramp", GOC_ROLE_SIGNAL_ENTRY },
    { "sigtramp", GOC_ROLE_SIGNAL_ENTRY },
    { "runtime.sigpanic", GOC_ROLE_SIGPANIC },
    { "runtime.sigpanic0", GOC_ROLE_SIGPANIC },
    { "runtime.asyncPreempt", GOC_ROLE_PREEMPT },
    { "runtime.debugCallV2", GOC_ROLE_PREEMPT },
    { "runtime.systemstack", GOC_ROLE_LEAVES_GOROUTINE },
    { "runtime.morestack", GOC_ROLE_LEAVES_GOROUTINE },
    { "runtime.mcall", GOC_ROLE_LEAVES_GOROUTINE },
    { "runtime.cgocallback", GOC_ROLE_CALLBACK },
    { "runtime.fatalpanic", GOC_ROLE_FATAL_PANIC },
};

enum goc_frame_role goc_frame_role_by_name(const char *function)
{
    for (size_t i = 0; function != NULL && i < CF_COUNT(roles); i++)
        if (strcmp(roles[i].function, function) == 0)
            return roles[i].role;
    return GOC_ROLE_PLAIN;
}
