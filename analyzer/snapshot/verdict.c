#include "analyzer/snapshot/verdict.h"

const char *goc_crash_kind_name(enum goc_crash_kind kind)
{
    static const char *const names[] = {
        [GOC_CRASH_NONE] = "none",     [GOC_CRASH_PANIC] = "panic", [GOC_CRASH_FATAL] = "fatal",
        [GOC_CRASH_SIGNAL] = "signal", [GOC_CRASH_EXIT] = "exit",   [GOC_CRASH_KILLED] = "killed"
    };
    return names[kind];
}

const char *goc_verdict_kind_name(const struct goc_verdict *verdict)
{
    return verdict->kind == GOC_CRASH_NONE && verdict->unexplained ? NULL : goc_crash_kind_name(verdict->kind);
}
