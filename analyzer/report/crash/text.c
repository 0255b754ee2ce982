/* The first screen: the verdict, for people. */
#include "analyzer/report/common/frames.h"
#include "analyzer/report/common/locals.h"
#include "analyzer/report/crash/cause.h"
#include "analyzer/report/crash/ending.h"
#include "analyzer/report/crash/out_of_memory.h"
#include "analyzer/report/crash/view.h"
#include "analyzer/report/requests/crash.h"
#include "analyzer/write/visible.h"

#include <inttypes.h>

enum {
    STACK_LINES = 12,
    BUSY_LINES = 4,
    PANIC_LINES = 10,
    MESSAGE_LINES = 12,
    MESSAGE_BYTES = 2048
};

/* A message that holds a whole stack or request must not push the place of the crash off the screen. */
static void say_data(const struct goc_report *report, struct goc_doc *doc, const char *text)
{
    size_t length = strlen(text);
    size_t shown = 0;
    for (size_t lines = 0; lines < MESSAGE_LINES && shown < length; lines++)
        shown += 1 + strcspn(text + shown + 1, "\n");
    shown = report->options->all || report->options->redact ? length : goc_utf8_prefix(text, shown, MESSAGE_BYTES);
    goc_say(doc, GOC_DATA, "%.*s", (int)shown, text);
    if (shown < length)
        goc_say(doc, GOC_DIM, " ... (--all shows the rest)");
}

static void say_message(const struct goc_report *report, struct goc_doc *doc, const char *message,
                        const char *fixed_text)
{
    if (message == NULL)
        goc_say(doc, GOC_DIM, "(its message is unknown)");
    else if (fixed_text == NULL || !cf_has_prefix(message, fixed_text))
        say_data(report, doc, message);
    else {
        goc_say(doc, GOC_STRONG, "%s", fixed_text);
        if (message[strlen(fixed_text)] != '\0')
            goc_say(doc, GOC_DATA, "%s%s", report->options->redact ? " " : "", message + strlen(fixed_text));
    }
}

static void say_signal_name(struct goc_doc *doc, enum goc_style style, const struct goc_verdict *verdict)
{
    const char *name = verdict->fault.name;
    int number = verdict->signal.number;
    if (name != NULL)
        goc_say(doc, style, "%s", name);
    else if (verdict->signal.pc != 0)
        goc_say(doc, style, "exception %#x", (unsigned)number);
    else if (number != 0)
        goc_say(doc, style, "signal %d", number);
    else
        goc_say(doc, style, "an unknown signal");
}

/* " (SEGV_MAPERR), read of 0x28" */
static void say_fault(struct goc_doc *doc, const struct goc_crash_view *view)
{
    const struct cf_fault *fault = &view->verdict->fault;
    if (fault->detail != NULL)
        goc_say(doc, GOC_PLAIN, " (%s)", fault->detail);
    if (!fault->has_address && !view->bad.known)
        return;
    if (view->code.access == CF_ACCESS_UNKNOWN)
        goc_say(doc, GOC_PLAIN, " at address ");
    else
        goc_say(doc, GOC_PLAIN, ", %s ",
                view->code.access == CF_ACCESS_READ    ? "read of"
                : view->code.access == CF_ACCESS_WRITE ? "write to"
                                                       : "jump to");
    goc_say(doc, view->verdict->nil_dereference ? GOC_ADDRESS : GOC_DATA, "0x%" PRIx64,
            fault->has_address ? fault->address : view->bad.addr);
    if (!fault->has_address)
        goc_say(doc, GOC_DIM, " (by the instruction%s)", view->bad.reloaded ? ", if its operand has not changed" : "");
}

static void present_sent_signal(const struct goc_report *report, struct goc_doc *doc, const struct goc_verdict *verdict)
{
    const struct cf_siginfo *signal = &verdict->signal;
    const struct goc_identity *identity = report->snapshot.identity;
    bool sent = signal->origin == CF_SIGNAL_SENT || signal->origin == CF_SIGNAL_SENT_TO_THREAD;
    bool sure = !verdict->unexplained && signal->origin != CF_SIGNAL_UNKNOWN;
    if (!sure)
        goc_say(doc, GOC_ALERT, "ENDED by ");
    else
        goc_say(doc, GOC_STRONG, "NO CRASH: ");
    say_signal_name(doc, GOC_STRONG, verdict);
    if (signal->has_sender && signal->sender_pid == identity->pid)
        goc_say(doc, GOC_PLAIN, " sent by the process itself (pid %" PRId64 ")", signal->sender_pid);
    else if (signal->has_sender && signal->sender_pid == 0)
        goc_say(doc, GOC_PLAIN, " sent from outside its pid namespace (uid %" PRId64 ")", signal->sender_uid);
    else if (signal->has_sender)
        goc_say(doc, GOC_PLAIN, " sent by pid %" PRId64 " (uid %" PRId64 ")", signal->sender_pid, signal->sender_uid);
    else if (sent)
        goc_say(doc, GOC_PLAIN, " sent by a process that the %s does not name",
                identity->origin == CF_ORIGIN_TEXT ? "text" : "core");
    else if (signal->origin == CF_SIGNAL_KERNEL)
        goc_say(doc, GOC_PLAIN, " sent by the kernel, as for a key at the terminal");
    goc_line(doc, GOC_PLAIN, "%s", sure ? "" : "; the cause is unknown");
}

static void present_no_crash(const struct goc_report *report, struct goc_doc *doc)
{
    static const char *const origins[] = {
        [CF_ORIGIN_KERNEL] = "",
        [CF_ORIGIN_GCORE] = " by gcore",
        [CF_ORIGIN_DELVE] = " by dlv dump",
        [CF_ORIGIN_GOCORE] = " by gocore",
        [CF_ORIGIN_MINIDUMP] = " in a minidump",
        [CF_ORIGIN_LIVE] = " of a running process",
    };
    const struct goc_identity *identity = report->snapshot.identity;
    if (identity->origin == CF_ORIGIN_TEXT) {
        if (report->snapshot.verdict->unexplained)
            goc_line(doc, GOC_ALERT, "UNKNOWN: the text lacks the lines that say how the process ended");
        else if (report->snapshot.race_count == 0)
            goc_line(doc, GOC_GOOD, "SNAPSHOT of goroutines; the text shows no crash");
        return;
    }
    if (report->snapshot.verdict->unexplained) {
        goc_line(doc, GOC_ALERT, "UNKNOWN: the core has lost its threads and its signal");
        return;
    }
    goc_say(doc, GOC_GOOD, "SNAPSHOT");
    goc_say(doc, GOC_PLAIN, "%s", origins[identity->origin]);
    if (identity->trigger != NULL)
        goc_say(doc, GOC_STRONG, " on %s", identity->trigger);
    goc_line(doc, GOC_PLAIN, "; the process had not crashed");
}

static void present_headline(const struct goc_report *report, struct goc_doc *doc, const struct goc_crash_view *view)
{
    const struct goc_verdict *verdict = view->verdict;
    if (verdict->kind == GOC_CRASH_NONE) {
        present_no_crash(report, doc);
    } else if (verdict->kind == GOC_CRASH_EXIT || verdict->kind == GOC_CRASH_KILLED) {
        goc_say_ending(report, doc, verdict);
        if (verdict->message != NULL) {
            goc_say(doc, GOC_PLAIN, "%s", verdict->kind == GOC_CRASH_EXIT ? ", likely after writing: " : ": ");
            say_data(report, doc, verdict->message);
        }
        goc_end_line(doc);
    } else if (verdict->kind != GOC_CRASH_SIGNAL) {
        goc_say(doc, GOC_ALERT, "%s%s ", verdict->survived ? "RECOVERED " : "",
                verdict->kind == GOC_CRASH_PANIC ? "PANIC" : "FATAL");
        say_message(report, doc, verdict->message, verdict->fixed_text);
        goc_end_line(doc);
    } else if (!verdict->self_inflicted) {
        present_sent_signal(report, doc, verdict);
    } else {
        bool in_c = goc_has(&report->snapshot, GOC_HAS_GOROUTINES) && verdict->stack->len > 0 &&
                    (verdict->trapped != NULL ? verdict->trapped : verdict->stack->calls)->location->native;
        say_signal_name(doc, GOC_ALERT, verdict);
        goc_say(doc, GOC_ALERT, "%s", in_c || verdict->in_c ? " in C" : "");
        if (verdict->trapped != NULL || verdict->fault_pc != 0)
            say_fault(doc, view);
        else if (verdict->fault.to_thread && (!in_c || verdict->fault.kind != CF_FAULT_ABORT))
            goc_say(doc, GOC_PLAIN, ", which the thread raised at itself");
        if (verdict->message != NULL) {
            goc_say(doc, GOC_PLAIN, ": ");
            say_message(report, doc, verdict->message, NULL);
        }
        goc_end_line(doc);
    }
}

static void present_culprit(struct goc_doc *doc, const struct goc_crash_view *view)
{
    const struct goc_verdict *verdict = view->verdict;
    bool is_unnamed = verdict->goroutine != NULL ? verdict->goroutine->id == 0 : verdict->thread == NULL;
    if (verdict->goroutine == NULL && verdict->thread == NULL && verdict->call.location == NULL)
        return;
    goc_say(doc, GOC_PLAIN, "  ");
    if (verdict->call.location != NULL) {
        goc_say(doc, GOC_PLAIN, "at ");
        goc_say_call(doc, &verdict->call);
        goc_say(doc, GOC_PLAIN, ", ");
    }
    if (goc_has_other_own_call(view)) {
        goc_say(doc, GOC_PLAIN, "under ");
        goc_say_call(doc, view->own_call);
        goc_say(doc, GOC_PLAIN, ", ");
    }
    if (verdict->goroutine != NULL && verdict->goroutine->system && verdict->call.location == NULL)
        goc_say(doc, GOC_PLAIN, "noticed by the runtime's own ");
    if (is_unnamed)
        goc_say(doc, GOC_PLAIN, "in a goroutine that the text does not name");
    else if (verdict->goroutine != NULL)
        goc_say(doc, GOC_STRONG, "goroutine %" PRIu64 "%s", verdict->goroutine->id, verdict->thread != NULL ? " " : "");
    if (verdict->thread != NULL)
        goc_say(doc, GOC_PLAIN, "on thread %" PRId64 "%s", verdict->thread->id,
                verdict->outside_goroutines ? ", which runs no goroutine" : "");
    goc_end_line(doc);
}

static void present_panic_chain(const struct goc_report *report, struct goc_doc *doc, const struct goc_verdict *verdict)
{
    size_t count = verdict->panics.len;
    if (count < (verdict->kind == GOC_CRASH_PANIC ? 2U : 1U))
        return;
    goc_end_line(doc);
    goc_begin_group(doc);
    goc_line(doc, GOC_STRONG, "%zu panic%s under way, oldest first", count, goc_plural(count));
    CF_EACH (panic, &verdict->panics) {
        size_t number = (size_t)(panic - verdict->panics.items) + 1;
        if (number > PANIC_LINES && number < count && !report->options->all)
            continue;
        goc_say(doc, GOC_PLAIN, "%zu ", number);
        say_message(report, doc, panic->message, panic->fixed_text);
        goc_say(doc, GOC_PLAIN, "%s  ", panic->recovered ? " [recovered]" : "");
        goc_say_call(doc, &panic->call);
        goc_line(doc, GOC_ALERT, "%s", number == 1 && count > 1 ? "  <- the first failure" : "");
    }
    goc_end_group(doc);
}

static void present_source(struct goc_doc *doc, const struct goc_crash_view *view)
{
    if (view->source.lines.len == 0)
        return;
    goc_end_line(doc);
    CF_EACH (line, &view->source.lines) {
        bool blamed = line->number == view->own_call->location->line;
        goc_say(doc, blamed ? GOC_ALERT : GOC_DIM, "  %s %4" PRId32 " | ", blamed ? ">" : " ", line->number);
        goc_line(doc, GOC_DATA, "%s", line->text);
    }
    if (view->source.newer_than_binary)
        goc_line(doc, GOC_DIM, "  (the source file is newer than the binary, so its lines may have moved)");
}

static void present_code(struct goc_doc *doc, const struct goc_code_listing *code)
{
    if (code->trapped == NULL)
        return;
    goc_end_line(doc);
    CF_EACH (listed, &code->all) {
        goc_say(doc, listed->trapped ? GOC_ALERT : GOC_DIM, "  %s 0x%" PRIx64 "  ", listed->trapped ? ">" : " ",
                listed->insn.address);
        goc_say(doc, listed->trapped ? GOC_STRONG : GOC_PLAIN, "%s",
                listed->insn.text[0] != '\0' ? listed->insn.text : listed->hex);
        if (listed->symbol != NULL)
            goc_say(doc, GOC_FUNCTION, "  <%s>", listed->symbol);
        goc_end_line(doc);
    }
}

static void present_crashed_stack(const struct goc_report *report, struct goc_doc *doc,
                                  const struct goc_verdict *verdict)
{
    if (verdict->stack == NULL)
        return;
    goc_end_line(doc);
    goc_begin_group(doc);
    goc_line(doc, GOC_STRONG, "Stack");
    goc_present_stack_top(doc, verdict->stack, report->options->all, report->options->all ? SIZE_MAX : STACK_LINES);
    if (verdict->goroutine != NULL)
        goc_present_creator(doc, verdict->goroutine->creator, verdict->goroutine->parent_id);
    goc_end_group(doc);
}

/* With nobody at fault, shows what was using the CPU. The dying runtime preempts those, so runnable ones count. */
static void present_busy(struct goc_doc *doc, const struct goc_goroutine_list *list)
{
    size_t lines = 0;
    for (size_t i = 0; i < list->groups.len && lines < BUSY_LINES; i++) {
        const struct goc_stack_group *group = list->groups.items[i];
        const struct goc_goroutine *g = group->members.items[0];
        const struct goc_call *call = group->waiting_call;
        if (g->system || call == NULL ||
            (g->status != GOC_STATUS_RUNNING && g->status != GOC_STATUS_RUNNABLE && g->status != GOC_STATUS_PREEMPTED))
            continue;
        lines++;
        goc_say(doc, GOC_PLAIN, "  %s: ", goc_status_name(g->status));
        goc_say_call(doc, call);
        goc_say(doc, GOC_PLAIN, ", ");
        goc_say_members(doc, group->members.items, group->members.len, BUSY_LINES);
        goc_end_line(doc);
    }
}

void goc_present_crash_summary(const struct goc_report *report, const struct goc_crash_view *view, struct goc_doc *doc)
{
    const struct goc_verdict *verdict = view->verdict;
    present_headline(report, doc, view);
    present_culprit(doc, view);
    if (verdict->kind != GOC_CRASH_SIGNAL && verdict->kind != GOC_CRASH_KILLED && verdict->signal.number != 0) {
        goc_say(doc, GOC_PLAIN, "  ");
        say_signal_name(doc, GOC_STRONG, verdict);
        say_fault(doc, view);
        goc_end_line(doc);
    }
    for (const char *line = verdict->detail; line != NULL && *line != '\0';) {
        int length = (int)strcspn(line, "\n");
        /* The line above says that already, and says it right where the runtime was told 0. */
        if (verdict->signal.number == 0 || !cf_has_prefix(line, "unexpected fault address")) {
            goc_say(doc, GOC_PLAIN, "  ");
            goc_line(doc, GOC_DATA, "%.*s", length, line);
        }
        line += length + (line[length] != '\0');
    }
    goc_present_cause(report, doc, view);
    goc_present_crash_request(report, doc);
    goc_present_out_of_memory(report, doc, view->out_of_memory);
    if (verdict->stack == NULL && verdict->bystander.stack == NULL && report->snapshot.goroutines != NULL)
        present_busy(doc, report->snapshot.goroutines);
}

void goc_present_crash_details(const struct goc_report *report, const struct goc_crash_view *view, struct goc_doc *doc)
{
    const struct goc_verdict *verdict = view->verdict;
    present_panic_chain(report, doc, verdict);
    if (!report->options->redact)
        present_source(doc, view);
    goc_present_variables(report, doc, &verdict->call, &view->variables);
    goc_present_variables(report, doc, view->own_call, &view->own_variables);
    present_crashed_stack(report, doc, verdict);
    present_code(doc, &view->code);
}

void goc_present_crash(const struct goc_report *report, const void *prepared, struct goc_doc *doc)
{
    if (report->digest) /* the findings' section has placed both parts */
        return;
    goc_begin_section(doc, "Verdict");
    goc_present_crash_summary(report, prepared, doc);
    goc_present_crash_details(report, prepared, doc);
    goc_end_section(doc);
}
