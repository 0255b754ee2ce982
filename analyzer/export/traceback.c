#include "analyzer/export/traceback.h"

#include "analyzer/export/printed.h"
#include "analyzer/write/visible.h"

#include <inttypes.h>

enum {
    FLUSH_SIZE = 1 << 16
};

struct printer {
    const struct goc_traceback_signal *signal;
    bool redact;
    enum goc_label_style labels;
    struct cf_text text;
    FILE *stream;
};

#define PRINT(p, ...) cf_text_printf(&(p)->text, __VA_ARGS__)

static void flush(struct printer *p)
{
    if (p->text.len > 0)
        fwrite(p->text.data, 1, p->text.len, p->stream);
    p->text.len = 0;
}

static void print_name(struct printer *p, const char *name)
{
    goc_append_visible(&p->text, name != NULL ? name : "?");
}

static void print_lines(struct printer *p, const char *text, const char *separator)
{
    for (const char *line = text;; line++) {
        size_t length = strcspn(line, "\n");
        print_name(p, cf_arena_copy(p->text.arena, line, length));
        line += length;
        if (*line == '\0')
            return;
        PRINT(p, "%s", separator);
    }
}

/* Further lines are indented, as the runtime does it, so that a message cannot pass for a goroutine. */
static void print_message(struct printer *p, const char *message, const char *fixed_text)
{
    if (p->redact && message != NULL)
        message = fixed_text != NULL ? fixed_text : "(redacted)";
    print_lines(p, message != NULL ? message : "(unknown)", "\n\t");
}

static void print_signal_name(struct printer *p, int number)
{
    static const char *const meanings[][2] = {
        { "SIGQUIT", "quit" },           { "SIGILL", "illegal instruction" },
        { "SIGTRAP", "trace trap" },     { "SIGABRT", "abort" },
        { "SIGBUS", "bus error" },       { "SIGFPE", "floating-point exception" },
        { "SIGSYS", "bad system call" }, { "SIGSEGV", "segmentation violation" },
        { "SIGSTKFLT", "stack fault" },
    };
    const char *name = p->signal->name;
    if (name == NULL) {
        PRINT(p, "Signal %d", number);
        return;
    }
    PRINT(p, "%s", name);
    for (size_t i = 0; i < CF_COUNT(meanings); i++)
        if (strcmp(meanings[i][0], name) == 0)
            PRINT(p, ": %s", meanings[i][1]);
}

/* A fault address can be the program's data. */
static void print_fault_address(struct printer *p, const struct goc_verdict *verdict)
{
    if (verdict->signal.has_address && (!p->redact || verdict->nil_dereference))
        PRINT(p, " addr=0x%" PRIx64, verdict->signal.address);
}

static void print_fatal_signal(struct printer *p, const struct goc_verdict *verdict)
{
    if (verdict->message != NULL) {
        print_message(p, verdict->message, verdict->fixed_text);
        PRINT(p, "\n");
    }
    print_signal_name(p, verdict->signal.number);
    PRINT(p, "\n");
    const struct goc_traceback_signal *signal = p->signal;
    if (signal->pc == 0 && !cf_fault_is_trap(&verdict->fault))
        return;
    PRINT(p, "PC=0x%" PRIx64 " m=%" PRId64 " sigcode=%" PRIu64, signal->pc, signal->m_id, signal->code);
    if (signal->shows_address)
        print_fault_address(p, verdict);
    PRINT(p, "\n%s", signal->in_cgo ? "signal arrived during cgo execution\n" : "");
}

static void print_crash(struct printer *p, const struct goc_verdict *verdict)
{
    if (verdict->kind == GOC_CRASH_SIGNAL) {
        print_fatal_signal(p, verdict);
        return;
    }
    CF_EACH (panic, &verdict->panics) {
        if (panic > verdict->panics.items && panic[-1].repanicked)
            continue;
        PRINT(p, "%spanic: ", panic == verdict->panics.items ? "" : "\t");
        print_message(p, panic->message, panic->fixed_text);
        PRINT(p, "%s\n", !panic->recovered ? "" : panic->repanicked ? " [recovered, repanicked]" : " [recovered]");
    }
    if (verdict->kind == GOC_CRASH_FATAL) {
        if (verdict->detail != NULL && !p->redact) {
            print_lines(p, verdict->detail, "\n");
            PRINT(p, "\n");
        }
        PRINT(p, "%sfatal error: ", verdict->panics.len > 0 ? "\t" : "");
        print_message(p, verdict->message, verdict->fixed_text);
        PRINT(p, "\n");
    }
    if (verdict->signal.origin == CF_SIGNAL_FAULT) {
        PRINT(p, "[signal ");
        print_signal_name(p, verdict->signal.number);
        PRINT(p, " code=0x%x", (unsigned)verdict->signal.code);
        print_fault_address(p, verdict);
        PRINT(p, " pc=0x%" PRIx64 "]\n", verdict->fault_pc);
    }
}

static void print_position(struct printer *p, const struct goc_location *call)
{
    PRINT(p, "\n\t");
    print_name(p, call->file);
    PRINT(p, ":%" PRId32, call->line);
}

static void print_call(struct printer *p, const struct goc_traceback_call *call)
{
    const struct goc_location *location = call->location;
    if (location->native && location->file == NULL) {
        PRINT(p, "non-Go function at pc=0x%" PRIx64 "\n", call->pc);
        return;
    }
    bool is_panic = location->symbol != NULL && strcmp(location->symbol, "runtime.gopanic") == 0;
    print_name(p, is_panic ? "panic" : location->function);
    if (!location->native) {
        PRINT(p, "(");
        print_name(p, call->arguments != NULL && !p->redact ? call->arguments : "...");
        PRINT(p, ")");
    }
    print_position(p, location);
    if (call->offset != 0)
        PRINT(p, " +0x%" PRIx64, call->offset);
    if (location->native)
        PRINT(p, " pc=0x%" PRIx64, call->pc);
    else if (call->sp != 0)
        PRINT(p, " fp=0x%" PRIx64 " sp=0x%" PRIx64 " pc=0x%" PRIx64, call->fp, call->sp, call->pc);
    PRINT(p, "\n");
}

static void print_stack(struct printer *p, const struct goc_traceback_stack *stack)
{
    for (size_t i = 0; i < stack->count; i++) {
        if (i == stack->elided_at && stack->elided > 0)
            PRINT(p, "...%" PRIu64 " frames elided...\n", stack->elided);
        print_call(p, &stack->calls[i]);
    }
    if (stack->cut)
        PRINT(p, "...additional frames elided...\n");
}

/* The runtime leaves only ASCII as it is. */
static void print_quoted(struct printer *p, const char *text)
{
    static const char special[] = "\n\r\t\\\"";
    PRINT(p, "\"");
    for (size_t length; *text != '\0'; text += CF_MAX(length, (size_t)1)) {
        uint32_t rune;
        length = goc_utf8_decode(text, &rune);
        const char *found = strchr(special, *text);
        if (found != NULL)
            PRINT(p, "\\%c", "nrt\\\""[found - special]);
        else if (rune >= ' ' && rune <= '~')
            cf_text_append(&p->text, text, 1);
        else if (rune < ' ' || (length == 0 && p->labels == GOC_LABELS_AFTER_STATE))
            PRINT(p, "\\x%02" PRIx32, rune);
        else
            PRINT(p, rune > UINT16_MAX ? "\\U%08" PRIx32 : "\\u%04" PRIx32, length > 0 ? rune : 0xfffd);
    }
    PRINT(p, "\"");
}

static void print_label_part(struct printer *p, const char *before, const char *text)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789./_";
    PRINT(p, "%s", before);
    if (p->labels == GOC_LABELS_AFTER_STATE && text[strspn(text, plain)] == '\0')
        PRINT(p, "%s", text);
    else
        print_quoted(p, text);
}

static void print_labels(struct printer *p, const char *opening, const struct goc_labels *labels)
{
    CF_EACH (label, &labels->all) {
        print_label_part(p, label == labels->all.items ? opening : ", ", label->key);
        print_label_part(p, ": ", label->value);
    }
    if (labels->all.len > 0)
        PRINT(p, "}");
}

static void print_header(struct printer *p, const struct goc_traceback_goroutine *entry)
{
    const int64_t minute = 60 * (int64_t)1000000000;
    const struct goc_goroutine *g = entry->goroutine;
    PRINT(p, "goroutine %" PRIu64, g->id);
    if (entry->gp != 0 && entry->mp != 0)
        PRINT(p, " gp=0x%" PRIx64 " m=%" PRId64 " mp=0x%" PRIx64, entry->gp, entry->m_id, entry->mp);
    else if (entry->gp != 0)
        PRINT(p, " gp=0x%" PRIx64 " m=nil", entry->gp);
    PRINT(p, " [");
    print_name(p, goc_state_name(g));
    if (g->status == GOC_STATUS_LEAKED && g->wait_reason != NULL)
        PRINT(p, " (leaked)");
    if (entry->durable)
        PRINT(p, " (durable)");
    if ((g->status == GOC_STATUS_WAITING || g->status == GOC_STATUS_SYSCALL) && g->waited >= minute)
        PRINT(p, ", %" PRId64 " minutes", g->waited / minute);
    PRINT(p, "%s", g->locked_to_thread ? ", locked to thread" : "");
    if (entry->bubble != 0)
        PRINT(p, ", synctest bubble %" PRIu64, entry->bubble);
    if (p->labels == GOC_LABELS_WITH_STATE)
        print_labels(p, " labels:{", g->labels);
    PRINT(p, "]");
    if (p->labels == GOC_LABELS_AFTER_STATE)
        print_labels(p, " {", g->labels);
    PRINT(p, ":\n");
}

static void print_creator(struct printer *p, const struct goc_call *creator, uint64_t parent_id)
{
    if (creator->location == NULL)
        return;
    PRINT(p, "created by ");
    print_name(p, creator->location->function);
    if (parent_id != 0)
        PRINT(p, " in goroutine %" PRIu64, parent_id);
    print_position(p, creator->location);
    uint64_t offset = creator->site != NULL ? creator->pc - creator->site->func.entry : creator->offset;
    if (offset != 0)
        PRINT(p, " +0x%" PRIx64, offset);
    PRINT(p, "\n");
}

static void print_goroutine(struct printer *p, const struct goc_traceback_goroutine *entry)
{
    print_header(p, entry);
    print_stack(p, &entry->stack);
    if (entry->stack.count == 0) /* parsers take a header with nothing under it for an error */
        PRINT(p, "\tgoroutine running on other thread; stack unavailable\n");
    print_creator(p, entry->goroutine->creator, entry->goroutine->parent_id);
    CF_EACH (ancestor, &entry->ancestors) {
        PRINT(p, "[originating from goroutine %" PRIu64 "]:\n", ancestor->id);
        print_stack(p, &ancestor->stack);
        print_creator(p, &ancestor->creator, 0);
    }
}

enum cf_status goc_write_traceback(const struct goc_traceback *traceback, bool redact, FILE *stream)
{
    struct cf_arena arena = { 0 };
    struct printer p = { &traceback->signal, redact, redact ? GOC_LABELS_HIDDEN : traceback->labels,
                         cf_text_begin(&arena), stream };
    bool crashed = goc_prints_crash(traceback->verdict);
    if (crashed)
        print_crash(&p, traceback->verdict);
    if (traceback->has_runtime_stack) {
        PRINT(&p, "\nruntime stack:\n");
        print_stack(&p, &traceback->runtime_stack);
    }
    for (size_t i = 0; i < traceback->goroutines.len && !ferror(stream); i++) {
        if (crashed || i > 0)
            PRINT(&p, "\n");
        print_goroutine(&p, &traceback->goroutines.items[i]);
        if (p.text.len >= FLUSH_SIZE)
            flush(&p);
    }
    flush(&p);
    cf_arena_fini(&arena);
    return p.text.failed ? CF_NO_MEMORY : CF_OK;
}
