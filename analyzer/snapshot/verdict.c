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

static const struct chance_failure {
    const char *message;
    const char *doing;
    bool for_threads;
} chance_failures[] = {
    { "found pointer to free object", "sweep that memory" },
    { "found bad pointer in Go heap", "mark that pointer for the collector" },
    { "marking free object", "mark that pointer for the collector" },
    { "thread exhaustion", "need the next thread", true },
    { "newosproc", "need the next thread", true },
};

static const struct chance_failure *chance_failure_of(const struct goc_verdict *verdict)
{
    for (size_t i = 0; verdict->kind == GOC_CRASH_FATAL && verdict->message != NULL && i < CF_COUNT(chance_failures);
         i++)
        if (cf_has_prefix(verdict->message, chance_failures[i].message))
            return &chance_failures[i];
    return NULL;
}

void goc_spare_bystander(struct goc_verdict *verdict)
{
    const struct chance_failure *failure = chance_failure_of(verdict);
    if (failure == NULL || verdict->stack == NULL)
        return;
    verdict->bystander.goroutine = verdict->goroutine;
    verdict->bystander.thread = verdict->thread;
    verdict->bystander.stack = verdict->stack;
    verdict->bystander.doing = failure->doing;
    verdict->goroutine = NULL;
    verdict->thread = NULL;
    verdict->stack = NULL;
    verdict->call = (struct goc_call){ 0 };
    verdict->panics.len = 0;
}

bool goc_ran_out_of_threads(const struct goc_verdict *verdict)
{
    const struct chance_failure *failure = chance_failure_of(verdict);
    if (failure != NULL)
        return failure->for_threads;
    /* With cgo, C starts the threads, and aborts if it cannot. */
    return verdict->kind == GOC_CRASH_SIGNAL && verdict->fault.kind == CF_FAULT_ABORT && verdict->stack != NULL &&
           goc_find_call(verdict->stack, "_cgo_sys_thread_start") != NULL;
}
