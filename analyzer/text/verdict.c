#include "analyzer/text/verdict.h"

#include "analyzer/text/messages.h"

enum {
    NIL_PAGE_SIZE = 4096
};

static const struct goc_stack no_stack;

static bool is_call_of(const struct goc_call *call, const char *prefix)
{
    return call->location->symbol != NULL && cf_has_prefix(call->location->symbol, prefix);
}

bool goc_prints_itself(const struct goc_stack *stack)
{
    return stack->len > 0 && (is_call_of(stack->calls, "runtime/debug.Stack") ||
                              is_call_of(stack->calls, "runtime/pprof.writeGoroutine"));
}

static char *keep(struct goc_dump *dump, const struct cf_text *text)
{
    return text->arena != NULL ? cf_arena_copy(&dump->arena, text->len > 0 ? text->data : "", text->len) : NULL;
}

static enum cf_status add_panic(struct goc_dump *dump, const struct cf_text *printed)
{
    static const char recovered[] = " [recovered]";
    static const char repanicked[] = " [recovered, repanicked]";
    char *message = keep(dump, printed);
    if (message == NULL)
        return CF_NO_MEMORY;
    bool again = cf_has_suffix(message, repanicked);
    struct goc_panic panic = { message, .recovered = again || cf_has_suffix(message, recovered), .repanicked = again };
    message[strlen(message) - (again ? strlen(repanicked) : panic.recovered ? strlen(recovered) : 0)] = '\0';
    CF_TRY(CF_PUSH(&dump->arena, &dump->verdict.panics, panic));
    return again ? CF_PUSH(&dump->arena, &dump->verdict.panics, (struct goc_panic){ message }) : CF_OK;
}

/* The index of the next `panic` frame from `start` on, or the length of the stack. */
static size_t next_panic(const struct goc_stack *stack, size_t start)
{
    while (start < stack->len && !is_call_of(&stack->calls[start], "runtime.gopanic"))
        start++;
    return start;
}

static struct goc_call user_call_from(const struct goc_stack *stack, size_t start)
{
    while (start < stack->len && stack->calls[start].system)
        start++;
    return start < stack->len ? stack->calls[start] : (struct goc_call){ 0 };
}

/* Where the runtime's frames are shown, they tell whether the program raised the runtime's words itself. */
static bool may_be_raised_by_runtime(const struct goc_stack *stack, size_t at)
{
    if (at + 1 >= stack->len || goc_find_call(stack, "runtime.goexit") == NULL)
        return true;
    return stack->calls[at + 1].system;
}

/* By default the newest panic has no frame of its own, and the older ones do. */
static void place_panics(struct goc_verdict *verdict)
{
    const struct goc_stack *stack = verdict->stack != NULL ? verdict->stack : &no_stack;
    size_t at = verdict->kind == GOC_CRASH_PANIC ? 0 : next_panic(stack, 0);
    for (size_t i = verdict->panics.len; i-- > 0; at = next_panic(stack, at + 1)) {
        struct goc_panic *panic = &verdict->panics.items[i];
        panic->call = user_call_from(stack, at);
        panic->fixed_text = may_be_raised_by_runtime(stack, at) ? goc_runtime_words(panic->message) : NULL;
    }
    for (size_t i = 1; i < verdict->panics.len; i++) {
        struct goc_panic *panic = &verdict->panics.items[i];
        if (panic->fixed_text == NULL && strcmp(panic->message, panic[-1].message) == 0)
            panic->fixed_text = panic[-1].fixed_text;
    }
    if (verdict->kind == GOC_CRASH_PANIC && verdict->panics.len > 0) {
        verdict->message = verdict->panics.items[verdict->panics.len - 1].message;
        verdict->fixed_text = verdict->panics.items[verdict->panics.len - 1].fixed_text;
    }
}

/* The systems agree on the signals that end a Go program, but for SIGBUS, SIGSYS and the codes of sent ones. */
static const struct cf_os *signal_table(const struct goc_dump *dump)
{
    const struct cf_os *os = dump->identity.os != NULL ? cf_os_named(dump->identity.os) : &cf_linux;
    return os != NULL ? os : &cf_freebsd;
}

static void set_signal(struct goc_dump *dump, const struct goc_printed_signal *printed)
{
    struct goc_verdict *verdict = &dump->verdict;
    bool is_exception = cf_has_prefix(printed->name, "0x");
    const struct cf_os *os = is_exception ? &cf_windows : signal_table(dump);
    struct cf_siginfo *signal = &verdict->signal;
    *signal = (struct cf_siginfo){ .code = (int)(uint32_t)printed->code,
                                   .has_code = printed->has_code,
                                   .has_address = printed->has_address,
                                   .address = printed->address };
    for (int number = 1; number < os->signal_count; number++)
        if (cf_signal_name(os, number) != NULL && strcmp(cf_signal_name(os, number), printed->name) == 0)
            signal->number = number;
    if (printed->has_code)
        signal->origin = cf_signal_origin(os, signal->number, signal->code);
    if (is_exception)
        signal->number = (int)(uint32_t)strtoul(printed->name, NULL, 16);
    if (is_exception || verdict->kind != GOC_CRASH_SIGNAL) /* only a fault becomes a panic */
        signal->origin = CF_SIGNAL_FAULT;
    verdict->fault = cf_fault_of_signal(os, signal, NULL);
    verdict->self_inflicted = cf_fault_is_trap(&verdict->fault);
    dump->signal_pc = printed->pc;
    dump->signal_m = (int64_t)(printed->m & INT32_MAX);
    verdict->fault_pc = verdict->self_inflicted ? printed->pc : 0;
    verdict->nil_dereference = goc_is_memory_fault(verdict) && verdict->fault.address < NIL_PAGE_SIZE;
}

static void blame(struct goc_verdict *verdict, const struct goc_dump_clues *clues)
{
    verdict->goroutine = clues->first;
    verdict->stack = clues->first != NULL ? clues->first->stack : clues->thread_stack;
}

/* A signal that a thread sends itself arrives as tgkill returns. */
static bool is_in_tgkill(const struct goc_goroutine *g)
{
    for (size_t i = 0; g != NULL && i < g->stack->len && g->stack->calls[i].location->symbol != NULL; i++) {
        const char *name = g->stack->calls[i].location->symbol;
        if (strstr(name, "Syscall") == NULL)
            return i > 0 && cf_has_suffix(name, ".Tgkill");
    }
    return false;
}

static void explain_signal(struct goc_dump *dump, const struct goc_dump_clues *clues)
{
    struct goc_verdict *verdict = &dump->verdict;
    const struct goc_preamble *preamble = clues->preamble;
    bool in_c = preamble->signal.in_cgo || clues->thread_stack != NULL;
    verdict->self_inflicted |=
        verdict->fault.kind == CF_FAULT_ABORT && ((verdict->fault.to_thread && in_c) || preamble->assertion.len > 0);
    verdict->self_inflicted |= verdict->fault.to_thread && !in_c && is_in_tgkill(clues->first);
    if (!verdict->self_inflicted)
        return;
    blame(verdict, clues);
    verdict->stack = verdict->stack != NULL ? verdict->stack : &no_stack;
    verdict->in_c = preamble->signal.in_cgo;
    if (verdict->fault.kind == CF_FAULT_ABORT)
        verdict->message = keep(dump, &preamble->assertion);
}

/* Until Go 1.20 a fault in C ends as a fatal error, whose runtime stack stops where C begins. */
static bool is_fault_in_c(const struct goc_dump *dump)
{
    const struct goc_stack *own = dump->runtime_stack;
    const struct goc_verdict *verdict = &dump->verdict;
    return cf_has_prefix(verdict->message, "unexpected signal") && own != NULL && own->len > 0 &&
           is_call_of(&own->calls[own->len - 1], "runtime.sigpanic") && verdict->stack != NULL &&
           goc_find_call(verdict->stack, "runtime.cgocall") != NULL;
}

static void explain_fatal_error(struct goc_dump *dump, const struct goc_dump_clues *clues)
{
    struct goc_verdict *verdict = &dump->verdict;
    verdict->detail = keep(dump, &clues->preamble->detail);
    /* The runtime's fatal errors are constants, but a line with no stack after it may be the program's. */
    verdict->fixed_text = goc_runtime_words(verdict->message);
    bool blames_nobody = cf_has_suffix(verdict->message, " - deadlock!");
    if (verdict->fixed_text == NULL && (dump->goroutines.len > 0 || dump->runtime_stack != NULL))
        verdict->fixed_text = verdict->message;
    if (blames_nobody)
        return;
    /* After a runtime stack, the others follow even if the thread ran no goroutine. */
    const struct goc_goroutine *first = clues->first;
    bool is_bystander = first != NULL && dump->runtime_stack != NULL && first->status != GOC_STATUS_RUNNING &&
                        first->status != GOC_STATUS_SYSCALL && first->status != GOC_STATUS_COPYSTACK;
    if (first == NULL || is_bystander)
        verdict->stack = dump->runtime_stack != NULL ? dump->runtime_stack : clues->thread_stack;
    else
        blame(verdict, clues);
    if (is_fault_in_c(dump)) {
        verdict->kind = GOC_CRASH_SIGNAL;
        verdict->in_c = true;
        verdict->message = verdict->fixed_text = verdict->detail = NULL;
    }
}

/* A stack that was logged by a deferred call. The frames above the panic are only its handler. */
static enum cf_status explain_recovered(struct goc_dump *dump, const struct goc_dump_clues *clues)
{
    struct goc_verdict *verdict = &dump->verdict;
    const struct goc_stack *whole = clues->first->stack;
    size_t start = next_panic(whole, 0);
    struct goc_stack *stack = cf_arena_copy(&dump->arena, whole, sizeof *whole);
    if (stack == NULL)
        return CF_NO_MEMORY;
    if (start < whole->elided_at)
        *stack = (struct goc_stack){ whole->calls + start, whole->len - start, whole->elided, whole->elided_at - start,
                                     .status = whole->status };
    verdict->kind = GOC_CRASH_PANIC;
    verdict->goroutine = clues->first;
    verdict->stack = stack;
    const char *value = clues->logged_value;
    if (verdict->panics.len == 0)
        CF_TRY(CF_PUSH(&dump->arena, &verdict->panics,
                       (struct goc_panic){ value != NULL ? cf_arena_copy(&dump->arena, value, strlen(value)) : NULL }));
    verdict->panics.items[verdict->panics.len - 1].recovered = verdict->survived = start > 0;
    return CF_OK;
}

static enum cf_status read_preamble(struct goc_dump *dump, const struct goc_preamble *preamble)
{
    struct goc_verdict *verdict = &dump->verdict;
    verdict->kind = preamble->kind;
    CF_EACH (panic, &preamble->panics)
        CF_TRY(add_panic(dump, &panic->message));
    if (preamble->omitted_panics > 0)
        cf_damage_remark(&dump->damage, "%zu panics before the last are left out", preamble->omitted_panics);
    if (preamble->kind == GOC_CRASH_FATAL && (verdict->message = keep(dump, &preamble->fatal)) == NULL)
        return CF_NO_MEMORY;
    if (preamble->signal.name[0] != '\0')
        set_signal(dump, &preamble->signal);
    return CF_OK;
}

static enum cf_status explain(struct goc_dump *dump, const struct goc_dump_clues *clues)
{
    struct goc_verdict *verdict = &dump->verdict;
    const struct goc_preamble *preamble = clues->preamble;
    const struct goc_stack *stack = clues->first != NULL ? clues->first->stack : &no_stack;
    bool is_panicking = next_panic(stack, 0) < stack->len && !clues->lacks_start;
    /* Words like the runtime's before a stack that the program printed are the program's too. */
    bool is_logged = goc_prints_itself(stack) || preamble->is_served || preamble->kind == GOC_CRASH_NONE;
    if (!is_logged || preamble->is_served || (is_panicking && preamble->kind == GOC_CRASH_PANIC))
        CF_TRY(read_preamble(dump, preamble));
    if (is_logged && clues->first != NULL && (is_panicking || preamble->is_served))
        CF_TRY(explain_recovered(dump, clues));
    else if (verdict->kind == GOC_CRASH_PANIC)
        blame(verdict, clues);
    else if (verdict->kind == GOC_CRASH_FATAL)
        explain_fatal_error(dump, clues);
    else if (verdict->kind == GOC_CRASH_SIGNAL)
        explain_signal(dump, clues);
    place_panics(verdict);
    return CF_OK;
}

static void note_gaps(struct goc_dump *dump, const struct goc_dump_clues *clues)
{
    struct goc_verdict *verdict = &dump->verdict;
    const struct goc_goroutine *first = clues->first;
    bool has_stacks = dump->goroutines.len > 0 || verdict->stack != NULL;
    bool lacks_preamble = clues->preamble->kind == GOC_CRASH_NONE;
    /* The first frame is `panic` only where the runtime printed it, and only a dying one has a stack of its own. */
    bool was_dying = verdict->kind == GOC_CRASH_PANIC ? !verdict->survived
                                                      : dump->runtime_stack != NULL || clues->thread_stack != NULL;
    if (clues->lacks_start || (lacks_preamble && was_dying)) {
        dump->identity.is_cut = true;
        verdict->unexplained = verdict->kind == GOC_CRASH_NONE;
        cf_damage_missing(&dump->damage, "the start of the traceback is cut off, and with it why the process ended; "
                                         "give more of the log");
    } else if (!has_stacks) {
        dump->identity.is_cut = true;
        cf_damage_missing(&dump->damage, "no stack follows the message: the text is cut, or the program ran with "
                                         "GOTRACEBACK=none");
    } else if (verdict->kind == GOC_CRASH_NONE && first != NULL && first->id != 0 && !goc_prints_itself(first->stack)) {
        cf_damage_remark(&dump->damage, "no panic, fatal error or signal precedes these stacks; if the process died, "
                                        "the text is cut at its start");
    }
}

enum cf_status goc_judge_dump(struct goc_dump *dump, const struct goc_dump_clues *clues)
{
    struct goc_verdict *verdict = &dump->verdict;
    CF_TRY(explain(dump, clues));
    if (verdict->stack != NULL)
        verdict->call = user_call_from(verdict->stack, 0);
    goc_spare_bystander(verdict);
    dump->first = clues->first;
    note_gaps(dump, clues);
    if (verdict->kind != GOC_CRASH_NONE)
        dump->kind = GOC_DUMP_CRASH;
    else
        dump->kind = dump->goroutines.len > 1 ? GOC_DUMP_GOROUTINES : GOC_DUMP_LOGGED_STACK;
    return CF_OK;
}
