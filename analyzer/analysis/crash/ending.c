#include "analyzer/analysis/crash/ending.h"

#include "analyzer/analysis/crash/calls.h"
#include "analyzer/analysis/crash/last_write.h"
#include "analyzer/analysis/crash/panics.h"
#include "analyzer/extract/goroutines.h"
#include "analyzer/extract/threads.h"
#include "analyzer/runtime/access/globals.h"

static const char *const exit_functions[] = { "runtime.exit", "syscall.Exit", "exit", "_exit", "_Exit" };

static bool is_exiting(const struct goc_thread *thread)
{
    for (size_t i = 0; i < CF_COUNT(exit_functions); i++)
        if (goc_find_call(thread->stack, exit_functions[i]) != NULL)
            return true;
    return false;
}

/* NULL if unknown. */
static const struct goc_thread *exiting_thread(struct goc_target *target)
{
    int64_t id = target->process->ending.thread_id;
    CF_EACH (candidate, &target->process->threads) {
        const struct goc_thread *thread = id == 0 || candidate->id == id ? goc_thread_of(target, candidate) : NULL;
        if (thread != NULL && (id != 0 || is_exiting(thread)))
            return thread;
    }
    return NULL;
}

/* log.Fatalf, and its likes in other loggers. A function of package main is the program's own, whatever its name. */
static bool logs_and_exits(const struct goc_location *location)
{
    static const char *const names[] = { "Fatal", "Fatalf", "Fatalln", "Fatalw", "FatalDepth", "Exitf", "Exitln" };
    const char *symbol = location->symbol;
    const char *dot = symbol != NULL && !cf_has_prefix(symbol, "main.") ? strrchr(symbol, '.') : NULL;
    for (size_t i = 0; dot != NULL && i < CF_COUNT(names); i++)
        if (strcmp(dot + 1, names[i]) == 0)
            return true;
    return dot != NULL && strstr(symbol, "/zerolog.(*Event).") != NULL;
}

/* The index of the call through which the program asked to exit. */
static size_t find_exit_call(const struct goc_stack *stack)
{
    size_t found = 0;
    for (size_t i = 0; i < stack->len; i++) {
        const struct goc_location *location = stack->calls[i].location;
        const char *symbol = location->symbol != NULL ? location->symbol : "";
        if (logs_and_exits(location) || (cf_has_suffix(symbol, ".Exit") && !cf_has_prefix(symbol, "main.")) ||
            cf_has_any_prefix(symbol, exit_functions, CF_COUNT(exit_functions)))
            found = i;
    }
    return found;
}

/* The frames of a logger outside the standard library would pass for the program's own, so they are left out. */
static const struct goc_stack *stack_of_caller(struct cf_arena *arena, const struct goc_stack *whole, size_t exit_call)
{
    const struct goc_call *call = &whole->calls[exit_call];
    if (call->system || goc_is_standard_location(call->location) || exit_call + 1 >= whole->elided_at)
        return whole;
    return goc_stack_from(arena, whole, exit_call + 1);
}

/* Package log then writes nothing, and the last line that was written is an older one. */
static bool discards_log(struct goc_runtime *rt, const struct goc_location *location)
{
    uint64_t discards;
    return cf_has_prefix(location->symbol, "log.Fatal") &&
           goc_read_uint(goc_field(goc_global(rt, "log.std"), "isDiscard"), &discards) == CF_OK && discards != 0;
}

static enum cf_status explain_exit(struct goc_target *target, struct goc_verdict *verdict)
{
    verdict->kind = GOC_CRASH_EXIT;
    const struct goc_thread *thread = exiting_thread(target);
    if (thread == NULL || thread->stack->len == 0)
        return CF_OK;
    const struct goc_g *g = thread->m != NULL ? thread->m->g : NULL;
    verdict->thread = thread->thread;
    verdict->goroutine = g != NULL ? goc_goroutine_of(target->rt, g) : NULL;
    if (g != NULL && verdict->goroutine == NULL)
        return CF_NO_MEMORY;
    size_t index = find_exit_call(thread->stack);
    const struct goc_location *location = thread->stack->calls[index].location;
    verdict->exit_function = location->function;
    if (g != NULL && logs_and_exits(location) && !discards_log(target->rt, location))
        verdict->message = goc_last_written_line(target->rt, g);
    verdict->stack = stack_of_caller(target->query->arena, thread->stack, index);
    const struct goc_call *own = goc_waiting_call(verdict->stack);
    if (own != NULL)
        verdict->call = *own;
    return g != NULL ? goc_find_panics(target->rt, verdict) : CF_OK; /* a deferred call may answer one by exiting */
}

enum cf_status goc_explain_ending(struct goc_target *target, struct goc_verdict *verdict)
{
    const struct cf_ending *ending = &target->process->ending;
    verdict->ending = *ending;
    if (ending->kind == CF_EXITED && verdict->kind == GOC_CRASH_NONE)
        return explain_exit(target, verdict);
    if (ending->kind == CF_KILLED && verdict->kind == GOC_CRASH_SIGNAL && !verdict->self_inflicted) {
        verdict->kind = GOC_CRASH_KILLED;
        verdict->unexplained = false;
    }
    return CF_OK;
}
