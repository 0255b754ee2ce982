#include "analyzer/analysis/signature/stack_counter.h"

#include "analyzer/binary/pclntab.h"

#include <inttypes.h>

enum {
    MAX_FRAMES = 16 /* not counting inlined calls */
};

/* The runtime's traceback starts at the function that began to die, not in the machinery above it. */
static size_t traceback_start(const struct goc_stack *stack)
{
    static const char *const entrances[] = { "runtime.gopanic", "runtime.throw", "runtime.fatal" };
    size_t start = stack->len;
    for (size_t i = 0; i < CF_COUNT(entrances); i++) {
        const struct goc_call *call = goc_find_call(stack, entrances[i]);
        if (call != NULL)
            start = CF_MIN(start, (size_t)(call - stack->calls));
    }
    return start < stack->len ? start : 0;
}

/* Lines count from the function's first; those of inlined calls, marked with =, from the top of the file. */
static const char *line_of(struct cf_arena *arena, const struct goc_call *call, cf_addr pc)
{
    const struct goc_location *location = call->location;
    const struct goc_func *func = &call->site->func;
    const char *name = strchr(location->symbol, '[') != NULL ? location->function : location->symbol;
    struct goc_location entry = { 0 };
    goc_func_position(func, func->entry, &entry);
    if (location->inlined)
        return cf_arena_printf(arena, "%s:=%d,+0x%" PRIx64, name, location->line, pc - func->entry);
    return cf_arena_printf(arena, "%s:%+" PRId64 ",+0x%" PRIx64, name, (int64_t)location->line - entry.line,
                           pc - func->entry);
}

struct goc_stack_counter goc_stack_counter(struct cf_arena *arena, const struct goc_verdict *verdict)
{
    struct goc_stack_counter counter = { 0 };
    if (verdict->goroutine == NULL || verdict->stack == NULL)
        return counter;
    const struct goc_stack *stack = verdict->stack;
    struct goc_inlined_call inlined = { 0 };
    for (size_t i = traceback_start(stack), frames = 0; i < stack->len && frames < MAX_FRAMES; i++) {
        const struct goc_call *call = &stack->calls[i];
        if (call->site == NULL || call->site->func.module == NULL || call->location->symbol == NULL)
            continue;
        cf_addr pc = call->location == call->site->locations ? call->site->pc : inlined.parent_pc;
        const char *line = line_of(arena, call, pc);
        if (line == NULL || CF_PUSH(arena, &counter.lines, line) != CF_OK)
            return (struct goc_stack_counter){ 0 };
        frames += !goc_func_inlined_call(&call->site->func, pc, &inlined);
    }
    return counter;
}
