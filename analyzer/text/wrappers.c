#include "analyzer/text/wrappers.h"

/* Bytes of amd64 code. */
enum {
    PROLOGUE = 20,
    SHORT_PROLOGUE = 14, /* from Go 1.21 */
    PANIC_CHECK = 9,     /* which only a wrapper has, so that the function that it calls can recover */
    LOAD = 4,
    LOAD_CONSTANT = 5,
    LOAD_METHOD = 8,
    CALL = 5,
    INDIRECT_CALL = 2,
    JUMP_BOUNDARY = 32, /* the assembler lets no call reach one */
    WORD = 8
};

static bool has_name(const struct goc_call *call, const char *name)
{
    return call->location->symbol != NULL && strcmp(call->location->symbol, name) == 0;
}

/* The length of "main.run" in "main.run.func2"; 0 if it is not named like a closure. */
static size_t owner_length(const struct goc_call *call)
{
    const char *dot = !call->system && !call->location->inlined ? strrchr(call->location->symbol, '.') : NULL;
    const char *number = dot;
    return dot != NULL && goc_take(&number, ".func") && goc_is_digit(*number) ? (size_t)(dot - call->location->symbol)
                                                                              : 0;
}

static uint64_t call_end(uint64_t start, uint64_t size)
{
    uint64_t end = start + size;
    return start / JUMP_BOUNDARY == end / JUMP_BOUNDARY ? end : end - end % JUMP_BOUNDARY + size;
}

static uint64_t count_words(const char *arguments)
{
    uint64_t count = 0;
    for (; *arguments != '\0'; arguments++)
        count += *arguments == 'x' || *arguments == '_';
    return count;
}

/* A wrapper only loads its callee's arguments, so their number tells the size of its frame and where its call ends. */
static bool has_wrapper_code(const struct goc_call *call, uint64_t words, uint64_t prologue)
{
    uint64_t start = prologue + PANIC_CHECK + words * LOAD;
    if (goc_printed_frame_size(call) != (words + 2) * WORD)
        return false;
    const char *callee = call[-1].location->symbol;
    bool may_be_dynamic = callee != NULL && strstr(callee, ".(*") != NULL;
    return call->offset == call_end(start, CALL) || call->offset == call_end(start - LOAD + LOAD_CONSTANT, CALL) ||
           (may_be_dynamic && call->offset == call_end(start + LOAD_METHOD, INDIRECT_CALL));
}

/* `call` has a callee and a caller. Nothing is inlined into a wrapper, and a closure that calls panic is meant to. */
static bool is_defer_wrapper(const struct goc_call *call, const char *callee_arguments, uint64_t prologue)
{
    static const char *const runners[] = { "runtime.gopanic", "runtime.deferCallSave", "runtime.deferreturn",
                                           "runtime.Goexit" };
    size_t owner = owner_length(call);
    const char *caller = call[1].location->symbol;
    if (owner == 0 || caller == NULL || call->faulted || call[-1].location->inlined ||
        has_name(&call[-1], "runtime.gopanic"))
        return false;
    bool is_deferred = cf_has_any_prefix(caller, runners, CF_COUNT(runners)) ||
                       (strlen(caller) == owner && memcmp(caller, call->location->symbol, owner) == 0);
    return is_deferred && has_wrapper_code(call, count_words(callee_arguments), prologue);
}

/* It is on the line of the statement. */
static bool is_go_wrapper(const struct goc_call *call, const struct goc_location *statement)
{
    return statement != NULL && owner_length(call) > 0 && call->location->line == statement->line &&
           call->location->file == statement->file;
}

/* The builder made the call and its location, and has not yet given them up. */
static void mark(const struct goc_call *call)
{
    ((struct goc_call *)call)->system = true;
    ((struct goc_location *)call->location)->wrapper = true;
}

void goc_mark_old_wrappers(struct goc_dump_builder *builder)
{
    uint64_t prologue = PROLOGUE;
    CF_EACH (g, &builder->goroutines)
        if (g->parent_id != 0 && g->printed->ancestors.all.len == 0)
            prologue = SHORT_PROLOGUE;
    CF_EACH (g, &builder->goroutines) {
        const struct goc_call *calls = g->stack->calls;
        size_t count = g->stack->len;
        if (count < 3 || !has_name(&calls[count - 1], "runtime.goexit"))
            continue;
        if (is_go_wrapper(&calls[count - 2], g->creator->location))
            mark(&calls[count - 2]);
        const char *file = calls[count - 1].location->file;
        const char *arguments = g->printed->arguments;
        if (file == NULL || !cf_has_suffix(file, "_amd64.s") || arguments == NULL)
            continue;
        for (size_t i = 1; i + 1 < count; i++, arguments += strlen(arguments) + 1)
            if (is_defer_wrapper(&calls[i], arguments, prologue))
                mark(&calls[i]);
    }
}
