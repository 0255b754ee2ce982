#include "analyzer/report/crash/crash.h"

#include "analyzer/report/common/frames.h"
#include "analyzer/report/common/locals.h"
#include "analyzer/report/crash/cause.h"
#include "analyzer/report/crash/out_of_memory.h"
#include "analyzer/report/crash/signature.h"

const struct goc_crash_view *goc_crash_view(const struct goc_report *report)
{
    return cf_map_get(&report->target->memo, (uintptr_t)&goc_crash_section);
}

static enum cf_status build_view(struct goc_target *target, const char *source_dir)
{
    struct goc_crash_view *view = CF_NEW(target->query->arena, struct goc_crash_view, 1);
    const struct goc_verdict *verdict = goc_verdict(target);
    if (view == NULL || verdict == NULL)
        return CF_NO_MEMORY;
    view->verdict = verdict;
    view->own_call = verdict->stack != NULL ? goc_waiting_call(verdict->stack) : NULL;
    CF_TRY(goc_prepare_cause(target, verdict));
    CF_TRY(goc_list_code(target, verdict, &view->code));
    CF_TRY(
        goc_list_source(target, view->own_call != NULL ? view->own_call->location : NULL, source_dir, &view->source));
    return cf_map_put(target->query->arena, &target->memo, (uintptr_t)&goc_crash_section, view);
}

static enum cf_status prepare(struct goc_report *report, struct cf_error *error, const void **prepared)
{
    (void)prepared;
    enum cf_status status = build_view(report->target, report->options->source_dir);
    if (status != CF_OK)
        return cf_fail(error, status, "cannot work out the verdict: %s", cf_status_text(status));
    if (goc_crash_view(report)->verdict->kind != GOC_CRASH_NONE)
        report->findings |= GOC_FOUND_CRASH;
    return CF_OK;
}

const char *goc_crash_kind_name(enum goc_crash_kind kind)
{
    static const char *const names[] = { [GOC_CRASH_NONE] = "none",
                                         [GOC_CRASH_PANIC] = "panic",
                                         [GOC_CRASH_FATAL] = "fatal",
                                         [GOC_CRASH_SIGNAL] = "signal" };
    return names[kind];
}

const char *goc_verdict_kind_name(const struct goc_verdict *verdict)
{
    return verdict->kind == GOC_CRASH_NONE && verdict->unexplained ? NULL : goc_crash_kind_name(verdict->kind);
}

const char *goc_access_name(enum cf_access access)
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

static void describe_panics(const struct goc_report *report, struct goc_sink *out, const struct goc_verdict *verdict)
{
    goc_begin_list(out, "panics");
    CF_EACH (panic, &verdict->panics) {
        goc_begin_record(out, NULL);
        describe_message(report, out, panic->message, panic->fixed_text);
        goc_put_bool(out, "recovered", panic->recovered);
        goc_describe_call(out, "frame", &panic->call);
        goc_describe_panic_value(report, out, panic);
        goc_end_record(out);
    }
    goc_end_list(out);
}

static void describe_signal(const struct goc_report *report, struct goc_sink *out, const struct goc_crash_view *view)
{
    const struct cf_os *os = report->target->process->abi->os;
    const struct cf_siginfo *signal = &view->verdict->signal;
    if (signal->number == 0) {
        goc_put_null(out, "signal");
        return;
    }
    goc_begin_record(out, "signal");
    goc_put_name(out, "name", cf_signal_name(os, signal->number));
    goc_put_int(out, "number", signal->number);
    goc_put_name(out, "code", signal->has_code ? cf_signal_code_name(os, signal->number, signal->code) : NULL);
    goc_put_int_if(out, "code_number", signal->has_code, signal->code);
    /* Past the nil page, a bad pointer may be the program's data taken for one. */
    if (signal->has_address && !view->verdict->nil_dereference)
        goc_put_word(out, "address", signal->address);
    else
        goc_put_addr_if(out, "address", signal->has_address, signal->address);
    goc_put_name(out, "access", goc_access_name(view->code.access));
    if (view->code.access == CF_ACCESS_EXECUTE && !view->verdict->nil_dereference)
        goc_put_word(out, "pc", view->verdict->fault_pc);
    else
        goc_put_addr_if(out, "pc", view->verdict->trapped != NULL, view->verdict->fault_pc);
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

static void describe(const struct goc_report *report, const void *prepared, struct goc_sink *out)
{
    (void)prepared;
    static const struct goc_stack no_stack = { 0 };
    const struct goc_crash_view *view = goc_crash_view(report);
    const struct goc_verdict *verdict = view->verdict;
    goc_begin_record(out, "crash");
    goc_put_name(out, "kind", goc_verdict_kind_name(verdict));
    describe_message(report, out, verdict->message, verdict->fixed_text);
    goc_put_text(out, "detail", verdict->detail);
    goc_describe_out_of_memory(report, out);
    describe_panics(report, out, verdict);
    goc_put_count_if(out, "goroutine", verdict->g != NULL, verdict->g != NULL ? verdict->g->id : 0);
    goc_put_int_if(out, "thread", verdict->thread != NULL, verdict->thread != NULL ? verdict->thread->id : 0);
    goc_describe_call(out, "frame", &verdict->call);
    goc_describe_call(out, "own_frame", view->own_call);
    goc_describe_locals(report, out, "locals", verdict->g, &verdict->call);
    describe_signal(report, out, view);
    goc_describe_crash_signature(out, report->target);
    describe_code(out, &view->code);
    goc_describe_cause(report, out);
    describe_source(out, &view->source);
    goc_describe_stack(out, verdict->stack != NULL ? verdict->stack : &no_stack);
    goc_end_record(out);
}

const struct goc_section goc_crash_section = { .prepare = prepare, .describe = describe, .present = goc_present_crash };
