/* The monitor takes the pcs from the runtime's traceback, and names them as runtime.CallersFrames does. */
#include "analyzer/export/stack_counter.h"

#include "analyzer/export/godebug.h"
#include "analyzer/export/printed.h"
#include "analyzer/extract/goroutines.h"
#include "analyzer/runtime/stack/callers.h"

#include <inttypes.h>

enum {
    MAX_FRAMES = 16 /* not counting inlined calls */
};

/* It looks for a header that ends in just "[running]:". */
static bool is_plainly_running(struct goc_target *target, const struct goc_g *g)
{
    const struct goc_goroutine *goroutine = goc_goroutine_of(target->rt, g);
    return goroutine != NULL && goroutine->status == GOC_STATUS_RUNNING && !goroutine->locked_to_thread &&
           goc_bubble_of(target->rt, g) == 0 &&
           (goroutine->labels->all.len == 0 || goc_label_style(target) == GOC_LABELS_HIDDEN);
}

/* As return addresses, which the pc of a fault is not. */
static size_t read_pcs(struct goc_runtime *rt, const struct goc_g *g, cf_addr pcs[MAX_FRAMES])
{
    struct goc_printed_frames frames;
    size_t count = 0;
    for (goc_begin_printed_frames(&frames, rt, g); count < MAX_FRAMES && goc_next_printed_frame(&frames);)
        pcs[count++] = frames.walk.frame.pc + frames.walk.frame.faulted;
    return count;
}

/* Lines count from the function's first; those of inlined calls, marked with =, from the top of the file. */
static const char *line_of(struct cf_arena *arena, const struct goc_site *site, const struct goc_location *call)
{
    const struct goc_func *func = &site->func;
    const char *name = strchr(call->symbol, '[') != NULL ? call->function : call->symbol;
    if (call->inlined)
        return cf_arena_printf(arena, "%s:=%d,+0x%" PRIx64, name, call->line, call->pc - func->entry);
    struct goc_location entry = { 0 };
    goc_func_position(func, func->entry, &entry);
    return cf_arena_printf(arena, "%s:%+" PRId64 ",+0x%" PRIx64, name, (int64_t)call->line - entry.line,
                           call->pc - func->entry);
}

static enum cf_status add_lines(struct goc_runtime *rt, cf_addr pc, bool is_last, struct goc_stack_counter *counter)
{
    struct goc_callers callers;
    goc_callers_of_calls(rt, &pc, 1, &callers);
    /* The callers of an inlined call are filled in only before another pc. */
    for (size_t i = 0; i < (is_last ? CF_MIN(callers.len, (size_t)1) : callers.len); i++) {
        if (callers.sites[i]->func.module == NULL || callers.calls[i]->symbol == NULL)
            continue;
        const char *line = line_of(rt->query->arena, callers.sites[i], callers.calls[i]);
        CF_TRY(line != NULL ? CF_PUSH(rt->query->arena, &counter->lines, line) : CF_NO_MEMORY);
    }
    return CF_OK;
}

struct goc_stack_counter goc_stack_counter(struct goc_target *target)
{
    struct goc_stack_counter counter = { 0 };
    const struct goc_verdict *verdict = target->rt != NULL ? goc_verdict(target) : NULL;
    if (verdict == NULL || !goc_prints_crash(verdict))
        return counter;
    const struct goc_m *m = goc_dying_m(target->rt, verdict);
    const struct goc_g *g = verdict->goroutine != NULL ? verdict->goroutine->g : m != NULL ? m->g : NULL;
    if (g == NULL || !is_plainly_running(target, g))
        return counter;
    cf_addr pcs[MAX_FRAMES];
    for (size_t i = 0, count = read_pcs(target->rt, g, pcs); i < count; i++)
        if (add_lines(target->rt, pcs[i], i + 1 == count, &counter) != CF_OK)
            return (struct goc_stack_counter){ 0 };
    return counter;
}
