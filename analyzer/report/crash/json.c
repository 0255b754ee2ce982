/* The verdict, for scripts. */
#include "analyzer/report/common/frames.h"
#include "analyzer/report/common/locals.h"
#include "analyzer/report/crash/cause.h"
#include "analyzer/report/crash/ending.h"
#include "analyzer/report/crash/out_of_memory.h"
#include "analyzer/report/crash/view.h"
#include "analyzer/report/requests/crash.h"

/* NULL if unknown. */
static const char *access_name(enum cf_access access)
{
    static const char *const names[] = {
        [CF_ACCESS_READ] = "read", [CF_ACCESS_WRITE] = "write", [CF_ACCESS_EXECUTE] = "execute"
    };
    return names[access];
}

static void describe_message(const struct goc_report *report, struct goc_sink *out, const char *message,
                             const char *fixed_text)
{
    if (report->options->redact)
        goc_put_name(out, "message", fixed_text);
    else
        goc_put_text(out, "message", message);
}

static void describe_panics(const struct goc_report *report, struct goc_sink *out, const struct goc_crash_view *view)
{
    const struct goc_verdict *verdict = view->verdict;
    goc_begin_list(out, "panics");
    CF_EACH (panic, &verdict->panics) {
        goc_begin_record(out, NULL);
        describe_message(report, out, panic->message, panic->fixed_text);
        goc_put_bool(out, "recovered", panic->recovered);
        goc_describe_call(out, "frame", &panic->call);
        goc_describe_panic_value(out, &view->chains[panic - verdict->panics.items]);
        goc_end_record(out);
    }
    goc_end_list(out);
}

static void describe_signal(struct goc_sink *out, const struct goc_crash_view *view)
{
    const struct cf_siginfo *signal = &view->verdict->signal;
    if (signal->number == 0) {
        goc_put_null(out, "signal");
        return;
    }
    goc_begin_record(out, "signal");
    goc_put_name(out, "name", view->verdict->fault.name);
    goc_put_int(out, "number", (uint32_t)signal->number);
    goc_put_name(out, "code", view->verdict->fault.detail);
    goc_put_int_if(out, "code_number", signal->has_code, signal->code);
    /* Past the nil page, a bad pointer may be the program's data taken for one. */
    if (signal->has_address && !view->verdict->nil_dereference)
        goc_put_word(out, "address", signal->address);
    else
        goc_put_addr_if(out, "address", signal->has_address, signal->address);
    goc_put_name(out, "access", access_name(view->code.access));
    if (view->code.access == CF_ACCESS_EXECUTE && !view->verdict->nil_dereference)
        goc_put_word(out, "pc", view->verdict->fault_pc);
    else
        goc_put_addr_if(out, "pc", view->verdict->trapped != NULL || view->verdict->fault_pc != 0,
                        view->verdict->fault_pc);
    goc_put_bool(out, "sent", !view->verdict->self_inflicted && signal->origin != CF_SIGNAL_UNKNOWN);
    goc_put_int_if(out, "sender_pid", signal->has_sender, signal->sender_pid);
    goc_put_int_if(out, "sender_uid", signal->has_sender, signal->sender_uid);
    goc_end_record(out);
}

static void describe_code(struct goc_sink *out, const struct goc_code_listing *code)
{
    goc_put_name(out, "instruction",
                 code->trapped != NULL && code->trapped->insn.text[0] != '\0' ? code->trapped->insn.text : NULL);
    goc_begin_list(out, "disassembly");
    CF_EACH (listed, &code->all) {
        goc_begin_record(out, NULL);
        goc_put_addr(out, "address", listed->insn.address);
        goc_put_name(out, "bytes", listed->hex);
        goc_put_name(out, "text", listed->insn.text[0] != '\0' ? listed->insn.text : NULL);
        goc_put_name(out, "symbol", listed->symbol);
        goc_put_bool(out, "faulting", listed->trapped);
        goc_end_record(out);
    }
    goc_end_list(out);
}

static void describe_source(struct goc_sink *out, const struct goc_source_listing *source)
{
    if (source->lines.len == 0) {
        goc_put_null(out, "source");
        return;
    }
    goc_begin_record(out, "source");
    goc_put_name(out, "file", source->path);
    goc_put_bool(out, "newer_than_binary", source->newer_than_binary);
    goc_begin_list(out, "lines");
    CF_EACH (line, &source->lines) {
        goc_begin_record(out, NULL);
        goc_put_int(out, "line", line->number);
        goc_put_text(out, "text", line->text);
        goc_end_record(out);
    }
    goc_end_list(out);
    goc_end_record(out);
}

void goc_describe_crash(const struct goc_report *report, const void *prepared, struct goc_sink *out)
{
    static const struct goc_stack no_stack = { 0 };
    const struct goc_crash_view *view = prepared;
    const struct goc_verdict *verdict = view->verdict;
    goc_begin_record(out, "crash");
    goc_put_name(out, "kind", goc_verdict_kind_name(verdict));
    describe_message(report, out, verdict->message, verdict->fixed_text);
    goc_put_text(out, "detail", verdict->detail);
    goc_describe_ending(out, verdict);
    goc_describe_out_of_memory(out, view->out_of_memory);
    describe_panics(report, out, view);
    goc_put_count_if(out, "goroutine", verdict->goroutine != NULL && verdict->goroutine->id != 0,
                     verdict->goroutine != NULL ? verdict->goroutine->id : 0);
    goc_put_int_if(out, "thread", verdict->thread != NULL, verdict->thread != NULL ? verdict->thread->id : 0);
    goc_describe_crash_request(report, out);
    goc_describe_call(out, "frame", &verdict->call);
    goc_describe_call(out, "own_frame", view->own_call);
    goc_describe_variables(out, "locals", &view->variables);
    goc_describe_argument_words(out, &view->variables);
    describe_signal(out, view);
    const struct goc_signature *signature =
        report->hang_signature.hash != NULL ? &report->hang_signature : &view->signature;
    goc_put_name(out, "signature", signature->hash);
    goc_put_names(out, "signature_parts", signature->parts.items, signature->parts.len);
    goc_put_names(out, "stack_counter", view->counter.lines.items, view->counter.lines.len);
    describe_code(out, &view->code);
    goc_describe_cause(out, view);
    describe_source(out, &view->source);
    goc_describe_stack(out, verdict->stack != NULL ? verdict->stack : &no_stack);
    goc_end_record(out);
}
