#include "analyzer/analysis/signature/signature.h"

#include "analyzer/analysis/signature/stable_name.h"
#include "analyzer/snapshot/hang.h"
#include "corefile/base/text.h"

#include <inttypes.h>

enum {
    CRASH_FUNCTIONS = 3,
    WAITER_FUNCTIONS = 2,
    RECURSION_WINDOW = 96, /* innermost calls */
    RECURSION_REPEATS = 3,
    MAX_PARTS = 64
};

/* The first whose `text` is in the runtime's message names the cause. Rows join wordings that vary for one bug. */
static const struct {
    const char *text;
    const char *cause;
} causes[] = {
    { "nil pointer dereference", "nil dereference" },
    { "value method", "nil dereference" },
    { "index out of range", "index out of range" },
    { "slice bounds out of range", "slice bounds out of range" },
    { "cannot convert slice", "slice conversion" },
    { "divide by zero", "division by zero" },
    { "negative shift amount", "negative shift" },
    { "interface conversion", "type assertion" },
    { "unhashable type", "unhashable type" },
    { "uncomparable type", "uncomparable type" },
    { "entry in nil map", "write to nil map" },
    { "close of closed channel", "close of closed channel" },
    { "close of nil channel", "close of nil channel" },
    { "send on closed channel", "send on closed channel" },
    { "out of range", "size out of range" },
    { "concurrent map", "concurrent map access" },
    { "out of memory", "out of memory" },
    { "cannot allocate memory", "out of memory" },
    { "stack overflow", "stack overflow" },
    { "all goroutines are asleep", "all asleep" },
};

struct builder {
    struct cf_arena *arena;
    const struct goc_line_tables *tables;
    struct goc_signature signature;
    bool failed;
};

/* Leaves out repeats. */
static void add_part(struct builder *builder, const char *part)
{
    builder->failed |= part == NULL;
    if (builder->failed || builder->signature.parts.len == MAX_PARTS)
        return;
    CF_EACH (known, &builder->signature.parts)
        if (strcmp(*known, part) == 0)
            return;
    builder->failed = CF_PUSH(builder->arena, &builder->signature.parts, part) != CF_OK;
}

static int compare_parts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void sort_functions(struct builder *builder)
{
    if (builder->signature.parts.len > 2)
        qsort(builder->signature.parts.items + 1, builder->signature.parts.len - 1, sizeof(char *), compare_parts);
}

/* 64-bit FNV-1a, of the parts with a newline after each. */
static struct goc_signature finish(struct builder *builder)
{
    if (builder->failed)
        return (struct goc_signature){ 0 };
    uint64_t hash = 0xcbf29ce484222325U;
    CF_EACH (part, &builder->signature.parts)
        for (size_t i = 0, length = strlen(*part); i <= length; i++)
            hash = (hash ^ (uint8_t)(i < length ? (*part)[i] : '\n')) * 0x100000001b3U;
    builder->signature.hash = cf_arena_printf(builder->arena, "%016" PRIx64, hash);
    return builder->signature;
}

/* The C function that a cgo stub calls. Unlike C's own symbols, the stub's name survives stripping. */
static const char *c_callee(const struct goc_location *location)
{
    static const char *const marks[] = { "._Cfunc_", "._C2func_" };
    for (size_t i = 0; i < CF_COUNT(marks); i++) {
        const char *mark = strstr(location->function, marks[i]);
        if (mark != NULL)
            return mark + strlen(marks[i]);
    }
    return NULL;
}

/* NULL for a call that takes no part. The standard library's functions come and go with releases. */
static const char *name_of(struct builder *builder, const struct goc_call *call, bool with_standard)
{
    const struct goc_location *location = call->location;
    if (location->native || location->function == NULL)
        return NULL;
    const char *callee = c_callee(location);
    if (callee == NULL && (call->system || (!with_standard && goc_is_standard_location(location))))
        return NULL;
    const char *name = callee != NULL ? cf_arena_printf(builder->arena, "C.%s", callee)
                                      : goc_stable_call_name(builder->arena, builder->tables, call);
    builder->failed |= name == NULL;
    return name;
}

/* Adds the innermost distinct functions from `start` on; those of the standard library only if there are no others. */
static void add_innermost(struct builder *builder, const struct goc_stack *stack, size_t start, size_t count)
{
    size_t before = builder->signature.parts.len;
    for (int pass = 0; pass < 2 && builder->signature.parts.len == before; pass++) {
        for (size_t i = start; i < stack->len && builder->signature.parts.len < before + count; i++) {
            const char *name = name_of(builder, &stack->calls[i], pass > 0);
            if (name != NULL)
                add_part(builder, name);
        }
    }
}

/* The innermost functions of a stack, as one part. */
static const char *chain_of(const struct builder *builder, const struct goc_stack *stack, size_t count)
{
    struct builder chain = { builder->arena, builder->tables };
    struct cf_text text = cf_text_begin(builder->arena);
    add_innermost(&chain, stack, 0, count);
    CF_EACH (part, &chain.signature.parts)
        cf_text_printf(&text, "%s%s", text.len > 0 ? " < " : "", *part);
    return chain.failed ? NULL : cf_text_finish(&text);
}

/* Any function of a cycle may be the one that overflows, so all of them count, sorted by name. */
static void add_recursion(struct builder *builder, const struct goc_stack *stack)
{
    const char *names[RECURSION_WINDOW];
    size_t count = CF_MIN(stack->len, (size_t)RECURSION_WINDOW);
    for (int pass = 0; pass < 2 && builder->signature.parts.len == 1; pass++) {
        for (size_t i = 0; i < count; i++) {
            size_t repeats = 1;
            names[i] = name_of(builder, &stack->calls[i], pass > 0);
            for (size_t j = 0; j < i && names[i] != NULL; j++)
                repeats += names[j] != NULL && strcmp(names[i], names[j]) == 0;
            if (repeats == RECURSION_REPEATS)
                add_part(builder, names[i]);
        }
    }
    sort_functions(builder);
}

static void add_sleepers(struct builder *builder, const struct goc_goroutine_list *list)
{
    CF_EACH (group, &list->groups)
        if (!(*group)->members.items[0]->system)
            add_part(builder, chain_of(builder, (*group)->stack, WAITER_FUNCTIONS));
    sort_functions(builder);
}

/* The first panic of a chain is the bug; the last one tells how it became fatal. */
static void add_panic_functions(struct builder *builder, const struct goc_stack *stack)
{
    size_t first_panic = 0;
    size_t panics = 0;
    for (size_t i = 0; i < stack->len; i++) {
        const char *symbol = stack->calls[i].location->symbol;
        if (symbol != NULL && strcmp(symbol, "runtime.gopanic") == 0) {
            first_panic = i;
            panics++;
        } else if (panics == 0 && !stack->calls[i].system) {
            panics++; /* a traceback leaves out the frame of the last panic */
        }
    }
    add_innermost(builder, stack, first_panic, CRASH_FUNCTIONS);
    const char *last = panics > 1 ? chain_of(builder, stack, 1) : NULL;
    if (last != NULL)
        add_part(builder, cf_arena_printf(builder->arena, "then %s", last));
}

/* On a thread that never ran Go, the library is the one name that stripping and upgrades leave alone. */
static void add_library(struct builder *builder, const struct goc_location *location)
{
    const char *name = location->library;
    const char *suffix = name != NULL ? strstr(name, ".so") : NULL;
    add_part(builder, suffix != NULL ? cf_arena_printf(builder->arena, "%.*s.so", (int)(suffix - name), name) : "C");
}

static const char *known_cause(const char *fixed_text)
{
    for (size_t i = 0; fixed_text != NULL && i < CF_COUNT(causes); i++)
        if (strstr(fixed_text, causes[i].text) != NULL)
            return causes[i].cause;
    return NULL;
}

static const char *signal_cause(struct cf_arena *arena, const struct goc_verdict *verdict)
{
    const char *name = verdict->fault.name;
    /* After glibc's "program: file:line: function: " comes the condition, as the source has it. */
    const char *assertion = verdict->message != NULL ? strstr(verdict->message, "Assertion `") : NULL;
    if (assertion != NULL)
        return cf_arena_printf(arena, "signal: %.*s", (int)strcspn(assertion, "\n"), assertion);
    return cf_arena_printf(arena, "signal: %s", name != NULL ? name : "unknown");
}

static const char *cause_of(struct cf_arena *arena, const struct goc_verdict *verdict)
{
    const char *text = verdict->panics.len > 0 ? verdict->panics.items[0].fixed_text : verdict->fixed_text;
    const char *cause = known_cause(text);
    if (verdict->kind == GOC_CRASH_PANIC)
        return cause != NULL ? cf_arena_printf(arena, "panic: %s", cause) : "panic";
    if (verdict->kind == GOC_CRASH_EXIT)
        return cf_arena_printf(arena, "exit: %d", verdict->ending.exit_status);
    if (verdict->kind == GOC_CRASH_KILLED)
        return verdict->ending.for_memory ? "killed: out of memory" : signal_cause(arena, verdict);
    /* Until Go 1.20, a fault in C ends as this fatal error. */
    if (verdict->kind == GOC_CRASH_SIGNAL || (text != NULL && cf_has_prefix(text, "unexpected signal")))
        return signal_cause(arena, verdict);
    cause = known_cause(verdict->fixed_text);
    cause = cause != NULL ? cause : verdict->fixed_text;
    return cause != NULL ? cf_arena_printf(arena, "fatal: %s", cause) : "fatal";
}

struct goc_signature goc_sign_hang(struct cf_arena *arena, const struct goc_line_tables *tables, const char *cause,
                                   const struct goc_goroutine_set *set)
{
    struct builder builder = { arena, tables };
    const struct goc_stack *last = NULL;
    add_part(&builder, cause);
    CF_EACH (member, &set->members) {
        if ((*member)->stack != last)
            add_part(&builder, chain_of(&builder, (*member)->stack, WAITER_FUNCTIONS));
        last = (*member)->stack;
    }
    sort_functions(&builder);
    return finish(&builder);
}

struct goc_signature goc_sign_deadlock(struct cf_arena *arena, const struct goc_line_tables *tables,
                                       const struct goc_goroutine_set *deadlock)
{
    return goc_sign_hang(arena, tables, "deadlock", deadlock);
}

/* A test that runs is somewhere else each time, so only its own name counts. */
static struct goc_signature sign_timeout(struct cf_arena *arena, const struct goc_snapshot *snapshot)
{
    struct builder builder = { arena, &snapshot->tables };
    add_part(&builder, "test timeout");
    CF_EACH (group, &snapshot->goroutines->groups) {
        const struct goc_call *test = goc_running_test((*group)->stack);
        const char *name = test != NULL ? name_of(&builder, test, true) : NULL;
        if (name == NULL)
            continue;
        add_part(&builder, name);
        if ((*group)->members.items[0]->wait_reason != NULL)
            add_part(&builder, chain_of(&builder, (*group)->stack, 1));
    }
    sort_functions(&builder);
    return finish(&builder);
}

/* Of several deadlocks, the one with the lowest hash, since their order differs between runs. */
static struct goc_signature sign_any_deadlock(struct cf_arena *arena, const struct goc_snapshot *snapshot)
{
    struct goc_signature lowest = { 0 };
    CF_EACH (deadlock, &snapshot->deadlocks) {
        struct goc_signature signature = goc_sign_deadlock(arena, &snapshot->tables, deadlock);
        if (signature.hash != NULL && (lowest.hash == NULL || strcmp(signature.hash, lowest.hash) < 0))
            lowest = signature;
    }
    return lowest;
}

static bool are_all_asleep(const struct goc_verdict *verdict)
{
    const char *cause = verdict->kind == GOC_CRASH_FATAL ? known_cause(verdict->fixed_text) : NULL;
    return cause != NULL && strcmp(cause, "all asleep") == 0;
}

unsigned goc_parts_to_sign(const struct goc_verdict *verdict)
{
    if (verdict->unexplained)
        return 0;
    if (goc_is_test_timeout(verdict))
        return GOC_PART_GOROUTINES;
    return goc_did_not_crash(verdict) ? GOC_PART_DEADLOCKS : are_all_asleep(verdict) ? GOC_PART_GOROUTINES : 0;
}

static struct goc_signature sign_race(struct cf_arena *arena, const struct goc_snapshot *snapshot)
{
    struct builder builder = { arena, &snapshot->tables };
    const struct goc_race *race = &snapshot->races[snapshot->race_count - 1];
    add_part(&builder, "data race");
    for (size_t i = 0; i < CF_COUNT(race->accesses) && race->accesses[i].stack != NULL; i++)
        add_part(&builder, chain_of(&builder, race->accesses[i].stack, 1));
    sort_functions(&builder);
    return finish(&builder);
}

struct goc_signature goc_sign_crash(struct cf_arena *arena, const struct goc_snapshot *snapshot)
{
    const struct goc_verdict *verdict = snapshot->verdict;
    if (!goc_has(snapshot, GOC_HAS_GOROUTINES) || verdict->unexplained)
        return (struct goc_signature){ 0 };
    if (verdict->kind == GOC_CRASH_NONE && snapshot->race_count > 0)
        return sign_race(arena, snapshot);
    if (goc_has(snapshot, GOC_HAS_TEXT) && snapshot->goroutines->len == 0 && verdict->stack == NULL)
        return (struct goc_signature){ 0 };
    if (goc_has_hung_test(verdict, snapshot->goroutines))
        return sign_timeout(arena, snapshot);
    if (goc_did_not_crash(verdict)) {
        struct goc_signature deadlock = sign_any_deadlock(arena, snapshot);
        if (verdict->kind == GOC_CRASH_NONE || deadlock.parts.len > 0)
            return deadlock;
    }
    struct builder builder = { arena, &snapshot->tables };
    const char *cause = cause_of(arena, verdict);
    add_part(&builder, cause);
    if (are_all_asleep(verdict))
        add_sleepers(&builder, snapshot->goroutines);
    if (verdict->stack == NULL || builder.failed)
        return finish(&builder);
    if (strcmp(cause, "fatal: stack overflow") == 0)
        add_recursion(&builder, verdict->stack);
    if (verdict->kind == GOC_CRASH_PANIC)
        add_panic_functions(&builder, verdict->stack);
    else if (builder.signature.parts.len == 1)
        add_innermost(&builder, verdict->stack, 0, CRASH_FUNCTIONS);
    if (builder.signature.parts.len == 1 && verdict->goroutine == NULL && verdict->call.location != NULL &&
        verdict->call.location->native)
        add_library(&builder, verdict->call.location);
    return finish(&builder);
}
