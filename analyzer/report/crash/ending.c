#include "analyzer/report/crash/ending.h"

#include "analyzer/report/common/identity.h"

#include <inttypes.h>

void goc_describe_ending(struct goc_sink *out, const struct goc_verdict *verdict)
{
    const struct cf_ending *ending = &verdict->ending;
    goc_put_int_if(out, "exit_status", ending->kind == CF_EXITED, ending->exit_status);
    goc_put_name(out, "exit_function", verdict->exit_function);
    goc_put_bool(out, "oom_killed", ending->for_memory);
}

static void say_killer(struct goc_doc *doc, const struct goc_verdict *verdict, int64_t pid)
{
    const struct cf_siginfo *signal = &verdict->signal;
    if (verdict->fault.name != NULL)
        goc_say(doc, GOC_STRONG, " by %s", verdict->fault.name);
    else
        goc_say(doc, GOC_STRONG, " by signal %d", signal->number);
    if (signal->has_sender && signal->sender_pid == pid)
        goc_say(doc, GOC_PLAIN, ", which the process raised itself");
    else if (signal->has_sender && signal->sender_pid == 0)
        goc_say(doc, GOC_PLAIN, ", sent from outside its pid namespace");
    else if (signal->has_sender)
        goc_say(doc, GOC_PLAIN, ", sent by pid %" PRId64 " (uid %" PRId64 ")", signal->sender_pid, signal->sender_uid);
    else if (signal->origin == CF_SIGNAL_KERNEL)
        goc_say(doc, GOC_PLAIN, ", sent by the kernel, as for a key at the terminal");
}

void goc_say_ending(const struct goc_report *report, struct goc_doc *doc, const struct goc_verdict *verdict)
{
    const struct goc_identity *identity = report->snapshot.identity;
    if (verdict->kind == GOC_CRASH_EXIT) {
        goc_say(doc, GOC_ALERT, "EXIT with status %d", verdict->ending.exit_status);
        if (verdict->exit_function != NULL) {
            goc_say(doc, GOC_PLAIN, " by ");
            goc_say(doc, GOC_FUNCTION, "%s", verdict->exit_function);
        }
        return;
    }
    goc_say(doc, GOC_ALERT, "KILLED");
    if (!verdict->ending.for_memory) {
        say_killer(doc, verdict, identity->pid);
        return;
    }
    goc_say(doc, GOC_STRONG, " for memory");
    goc_say(doc, GOC_PLAIN, " by the kernel's OOM killer: ");
    goc_say_memory_use(doc, &identity->memory);
}
