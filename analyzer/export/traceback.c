/* What the runtime prints under GOTRACEBACK=crash. */
#include "analyzer/analysis/crash/verdict.h"
#include "analyzer/export/export.h"
#include "analyzer/runtime/stack/arguments.h"
#include "analyzer/write/visible.h"

#include <inttypes.h>

enum {
    MAX_SHOWN = 100, /* calls of one stack; before both ends were shown, physical frames */
    FLUSH_SIZE = 1 << 16
};

struct printer {
    struct goc_target *target;
    struct goc_runtime *rt;
    bool redact;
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
    const char *name = cf_signal_name(p->target->process->abi->os, number);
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

static void print_fatal_signal(struct printer *p, const struct goc_verdict *verdict, const struct goc_m *m)
{
    if (verdict->message != NULL) {
        print_message(p, verdict->message, verdict->fixed_text);
        PRINT(p, "\n");
    }
    print_signal_name(p, verdict->signal.number);
    PRINT(p, "\n");
    cf_addr pc = verdict->signal_frame != NULL ? verdict->signal_frame->context.regs.pc : verdict->fault_pc;
    if (pc == 0 || m == NULL)
        return;
    uint64_t code = (uint64_t)(int64_t)verdict->signal.code;
    PRINT(p, "PC=0x%" PRIx64 " m=%" PRId64 " sigcode=%" PRIu64, pc, m->id,
          p->rt->arch->word_size == 4 ? (uint32_t)code : code);
    if (p->rt->release.traceback_shows_addresses && verdict->signal.origin == CF_SIGNAL_FAULT)
        print_fault_address(p, verdict);
    PRINT(p, "\n%s", m->in_cgo && m->g != NULL ? "signal arrived during cgo execution\n" : "");
}

static void print_death(struct printer *p, const struct goc_verdict *verdict, const struct goc_m *m)
{
    if (verdict->kind == GOC_CRASH_SIGNAL) {
        print_fatal_signal(p, verdict, m);
        return;
    }
    CF_EACH (panic, &verdict->panics) {
        PRINT(p, "%spanic: ", panic == verdict->panics.items ? "" : "\t");
        print_message(p, panic->message, panic->fixed_text);
        PRINT(p, "%s\n", panic->recovered ? " [recovered]" : "");
    }
    if (verdict->kind == GOC_CRASH_FATAL) {
        if (verdict->detail != NULL && !p->redact) {
            print_lines(p, verdict->detail, "\n");
            PRINT(p, "\n");
        }
        PRINT(p, "fatal error: ");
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

static void print_call(struct printer *p, const struct goc_frame *frame, const struct goc_location *call)
{
    bool is_panic = call->symbol != NULL && strcmp(call->symbol, "runtime.gopanic") == 0;
    print_name(p, is_panic ? "panic" : call->function);
    PRINT(p, "(");
    if (call->inlined || p->redact)
        PRINT(p, "...");
    else
        goc_append_argument_words(&p->text, p->rt->mem, frame);
    PRINT(p, ")");
    print_position(p, call);
    if (!call->inlined && frame->pc > frame->site->func.entry)
        PRINT(p, " +0x%" PRIx64, frame->pc - frame->site->func.entry);
    if (!call->inlined)
        PRINT(p, " fp=0x%" PRIx64 " sp=0x%" PRIx64 " pc=0x%" PRIx64, frame->cfa, frame->sp, frame->pc);
    PRINT(p, "\n");
}

/* The Go frames of a walk that are on the goroutine's stack, or those that are not. */
struct frames {
    struct goc_unwinder walk;
    bool own_stack;
};

static bool next_frame(struct frames *frames)
{
    while (goc_unwind_next(&frames->walk))
        if (frames->walk.frame.site->func.module != NULL && frames->walk.frame.on_goroutine_stack == frames->own_stack)
            return true;
    return false;
}

/* The runtime prints from the caller of the function that does the dying. */
static bool skip_dying(struct frames *frames)
{
    struct frames rest = *frames;
    for (size_t i = 0; i < MAX_SHOWN && next_frame(&rest); i++) {
        const char *name = rest.walk.frame.site->func.name;
        if (strcmp(name, "runtime.fatalpanic") == 0 || strcmp(name, "runtime.fatalthrow") == 0) {
            *frames = rest;
            return true;
        }
    }
    return false;
}

static uint64_t count_calls(struct frames frames)
{
    uint64_t count = 0;
    while (next_frame(&frames))
        count += frames.walk.frame.site->depth;
    return count;
}

static void print_frames(struct printer *p, struct frames *frames)
{
    bool both_ends = p->rt->release.traceback_shows_both_ends;
    uint64_t total = both_ends ? count_calls(*frames) : 0;
    uint64_t index = 0;
    for (size_t physical = 0; next_frame(frames); physical++) {
        const struct goc_frame *frame = &frames->walk.frame;
        if (!both_ends && physical == MAX_SHOWN) {
            PRINT(p, "...additional frames elided...\n");
            return;
        }
        for (size_t level = 0; level < frame->site->depth; level++, index++) {
            if (!both_ends || index < MAX_SHOWN / 2 || index + MAX_SHOWN / 2 >= total)
                print_call(p, frame, &frame->site->locations[level]);
            else if (index == MAX_SHOWN / 2)
                PRINT(p, "...%" PRIu64 " frames elided...\n", total - MAX_SHOWN);
        }
    }
    if (frames->walk.status != CF_OK)
        cf_damage_note(p->rt->query->damage, frames->walk.status, frames->walk.at.sp, "a goroutine's stack");
}

static void print_header(struct printer *p, const struct goc_g *g)
{
    const int64_t minute = 60 * (int64_t)1000000000;
    PRINT(p, "goroutine %" PRIu64, g->id);
    if (p->rt->release.traceback_shows_addresses && g->m != NULL)
        PRINT(p, " gp=0x%" PRIx64 " m=%" PRId64 " mp=0x%" PRIx64, g->addr, g->m->id, g->m->addr);
    else if (p->rt->release.traceback_shows_addresses)
        PRINT(p, " gp=0x%" PRIx64 " m=nil", g->addr);
    PRINT(p, " [");
    print_name(p, g->wait_reason != NULL ? g->wait_reason : goc_status_name(g->status));
    if (g->status == GOC_STATUS_LEAKED && g->wait_reason != NULL)
        PRINT(p, " (leaked)");
    int64_t now;
    bool blocked = g->status == GOC_STATUS_WAITING || g->status == GOC_STATUS_SYSCALL;
    if (blocked && g->wait_since > 0 && goc_latest_time(p->rt, &now) == CF_OK && now - g->wait_since >= minute)
        PRINT(p, ", %" PRId64 " minutes", (now - g->wait_since) / minute);
    PRINT(p, "%s]:\n", g->locked_to_thread ? ", locked to thread" : "");
}

static void print_goroutine(struct printer *p, const struct goc_g *g)
{
    print_header(p, g);
    struct frames frames = { .own_stack = true };
    goc_unwind_goroutine(&frames.walk, p->rt, g);
    if (g->m != NULL && g->m->dying != 0)
        skip_dying(&frames);
    print_frames(p, &frames);

    struct goc_call creator = goc_created_by(p->rt, g);
    if (creator.location == NULL)
        return;
    PRINT(p, "created by ");
    print_name(p, creator.location->function);
    if (g->parent_id != 0)
        PRINT(p, " in goroutine %" PRIu64, g->parent_id);
    print_position(p, creator.location);
    PRINT(p, " +0x%" PRIx64 "\n", creator.pc - creator.site->func.entry);
}

/* For a fatal error that the runtime met on a thread's own stack. */
static void print_runtime_stack(struct printer *p, const struct goc_m *m)
{
    struct frames frames = { .own_stack = false };
    goc_unwind_thread(&frames.walk, p->rt, p->target->process, p->target->native, m->thread);
    if (!skip_dying(&frames))
        return;
    PRINT(p, "\nruntime stack:\n");
    print_frames(p, &frames);
}

static const struct goc_m *dying_m(struct goc_runtime *rt, const struct goc_verdict *verdict)
{
    if (verdict->thread != NULL)
        return goc_m_of_thread(rt, verdict->thread);
    CF_EACH (m, &goc_goroutines(rt)->ms)
        if (m->dying != 0)
            return m;
    return NULL;
}

enum cf_status goc_write_traceback(struct goc_target *target, const struct goc_export_options *options, FILE *stream,
                                   struct cf_error *error)
{
    (void)error;
    const struct goc_verdict *verdict = goc_verdict(target);
    if (verdict == NULL)
        return CF_NO_MEMORY;
    struct cf_arena arena = { 0 };
    struct printer p = { target, target->rt, options->redact, cf_text_begin(&arena), stream };
    const struct goc_m *m = dying_m(p.rt, verdict);
    const char *gap = verdict->kind != GOC_CRASH_NONE ? "\n" : "";
    if (verdict->kind != GOC_CRASH_NONE)
        print_death(&p, verdict, m);
    if (verdict->kind == GOC_CRASH_FATAL && m != NULL && m->thread != NULL)
        print_runtime_stack(&p, m);
    if (verdict->g != NULL) {
        PRINT(&p, "%s", gap);
        print_goroutine(&p, verdict->g);
    }
    CF_EACH (g, &goc_goroutines(p.rt)->gs) {
        if (g == verdict->g || ferror(stream))
            continue;
        PRINT(&p, "%s", gap);
        gap = "\n";
        print_goroutine(&p, g);
        if (p.text.len >= FLUSH_SIZE)
            flush(&p);
    }
    flush(&p);
    cf_arena_fini(&arena);
    return p.text.failed ? CF_NO_MEMORY : CF_OK;
}
