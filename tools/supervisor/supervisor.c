/*
 * `gocore run` and `gocore watch`. A traced thread waits for its tracer at every signal, so this loop never does long
 * work itself. All signals are blocked, and read from a descriptor.
 */
#include "charge.h"
#include "launch.h"
#include "notice.h"

#include "analyzer/api/command.h"
#include "corefile/base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/signalfd.h>

goc_runner goc_run_program;
goc_runner goc_watch_process;

struct supervisor {
    struct settings settings;
    struct crew crew;
    struct cf_tracer tracer;
    int program;
    bool is_parent; /* it started the program, and stands in for it */
    int signals;
    int suspension; /* a signal of job control that the supervisor got, and has not yet obeyed */
    bool is_done;   /* but for the captures that are under way */
    struct cf_event end;
};

/* NULL once it has ended, or if it is not traced. */
static struct cf_tracee *traced_program(const struct supervisor *s)
{
    struct cf_tracee *first = s->tracer.tracees;
    return first != NULL && first->pid == s->program && first->threads.len > 0 ? first : NULL;
}

static bool is_job_control(int signal)
{
    return signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU;
}

/* A terminal signals the whole process group, except that it tells only the session's leader of a hangup. */
static bool reached_program_too(const struct signalfd_siginfo *info)
{
    return info->ssi_code == SI_KERNEL && info->ssi_signo != SIGALRM &&
           ((info->ssi_signo != SIGHUP && info->ssi_signo != SIGCONT) || getsid(0) != getpid());
}

static void forward(struct supervisor *s, const struct signalfd_siginfo *info)
{
    int signal = (int)info->ssi_signo;
    struct cf_tracee *tracee = traced_program(s);
    if (is_job_control(signal) || signal == SIGCONT)
        s->suspension = signal == SIGCONT ? 0 : signal;
    if (reached_program_too(info) || (int)info->ssi_pid == getpid())
        return;
    if (tracee != NULL)
        cf_forward_signal(&tracee->deliveries, s->program, signal, (int)info->ssi_pid, info->ssi_uid);
    else
        kill(s->program, signal);
}

static void on_signal(struct supervisor *s, const struct signalfd_siginfo *info)
{
    int signal = (int)info->ssi_signo;
    if (signal == SIGCHLD || s->is_done)
        return;
    if (signal == s->settings.dump_signal) {
        for (struct cf_tracee *tracee = s->tracer.tracees; tracee != NULL; tracee = tracee->next)
            if (tracee->context != NULL)
                charge_dump(tracee->context, NULL);
    } else if (s->is_parent) {
        forward(s, info);
    } else {
        s->is_done = signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT;
    }
}

static void read_signals(struct supervisor *s)
{
    struct signalfd_siginfo infos[8];
    ssize_t got = read(s->signals, infos, sizeof infos);
    for (ssize_t i = 0; i < got / (ssize_t)sizeof *infos; i++)
        on_signal(s, &infos[i]);
}

/*
 * The shell has to see its job stop. But if another process stopped the program alone, it will also continue it alone,
 * and a tracer that was stopped would not let it.
 */
static void on_suspended(struct supervisor *s, const struct cf_event *event)
{
    read_signals(s);
    bool stopped_itself = event->tracee != NULL && event->signal < CF_HOST_SIGNALS &&
                          event->tracee->deliveries.latest[event->signal].info.sender_pid == s->program;
    if (s->suspension == 0 && !stopped_itself)
        return;
    s->suspension = 0;
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, event->signal);
    kill(getpid(), event->signal);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    sigprocmask(SIG_BLOCK, &only, NULL);
}

static void on_gone(struct supervisor *s, const struct cf_event *event)
{
    if (event->tracee != NULL)
        charge_end(event->tracee);
    if (event->pid == s->program && s->end.pid == 0) {
        s->end = *event;
        s->is_done = true;
    }
    CF_EACH (capture, &s->crew.captures) {
        if (*capture != event->pid)
            continue;
        if (event->signal != 0)
            notice("a capture was cut short by signal %d", event->signal);
        *capture = s->crew.captures.items[--s->crew.captures.len];
        if (s->crew.ballast.size == 0 && !s->is_done)
            s->crew.ballast = take_ballast();
        break;
    }
    for (struct cf_tracee *tracee = s->tracer.tracees; tracee != NULL; tracee = tracee->next)
        if (tracee->context != NULL)
            charge_note_end_of(tracee->context, event->pid);
}

static void on_event(struct supervisor *s, const struct cf_event *event)
{
    switch (event->kind) {
    case CF_EVENT_EXEC:
        charge_begin(event->tracee);
        break;
    case CF_EVENT_DYING:
        if (event->signal == SIGKILL)
            drop_ballast(&s->crew.ballast);
        break;
    case CF_EVENT_HELD:
        if (event->tracee->context != NULL)
            charge_capture(&s->crew, event->tracee->context);
        else
            cf_tracee_release(event->tracee);
        break;
    case CF_EVENT_SUSPENDED:
        if (s->is_parent && event->pid == s->program)
            on_suspended(s, event);
        break;
    case CF_EVENT_GONE:
        on_gone(s, event);
        break;
    }
}

static void read_message(struct supervisor *s)
{
    struct message message;
    if (read(s->crew.pipe[0], &message, sizeof message) != (ssize_t)sizeof message)
        return;
    for (struct cf_tracee *tracee = s->tracer.tracees; tracee != NULL; tracee = tracee->next)
        if (tracee->context != NULL)
            charge_take_message(tracee->context, &message);
}

/* Gives the milliseconds until more is due, or -1. */
static int tend(struct supervisor *s, bool *is_capturing)
{
    int64_t now = cf_clock_ns(CLOCK_MONOTONIC);
    int64_t next = INT64_MAX;
    *is_capturing = s->crew.captures.len > 0;
    for (struct cf_tracee *tracee = s->tracer.tracees; tracee != NULL; tracee = tracee->next) {
        if (tracee->context == NULL)
            continue;
        int64_t due = charge_tend(&s->crew, tracee->context, now);
        next = CF_MIN(next, due);
        *is_capturing |= tracee->state == CF_TRACEE_STOPPING;
    }
    return next == INT64_MAX ? -1 : (int)CF_MIN(CF_MAX(next - now, 0) / 1000000 + 1, INT_MAX);
}

/* False, with errno set, if it cannot begin. */
static bool supervise(struct supervisor *s)
{
    sigset_t all;
    sigfillset(&all);
    s->crew = (struct crew){ &s->settings, .ballast = take_ballast() };
    if ((s->signals = signalfd(-1, &all, SFD_NONBLOCK | SFD_CLOEXEC)) < 0 || pipe2(s->crew.pipe, O_CLOEXEC) != 0)
        return false;
    for (;;) {
        for (struct cf_event event; cf_tracer_next(&s->tracer, &event);)
            on_event(s, &event);
        bool is_capturing;
        int timeout = tend(s, &is_capturing);
        if (s->is_done && !is_capturing)
            return true;
        struct pollfd sources[] = { { s->signals, POLLIN }, { s->crew.pipe[0], POLLIN } };
        poll(sources, CF_COUNT(sources), timeout);
        if (sources[0].revents != 0)
            read_signals(s);
        if (sources[1].revents != 0)
            read_message(s);
    }
}

static struct inheritance take_signals(void)
{
    struct inheritance inheritance;
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &inheritance.mask);
    sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, &inheritance.on_child);
    return inheritance;
}

static enum cf_status run_program(struct supervisor *s, const gocore_call *call, struct cf_error *error)
{
    if (call->operand_count == 0)
        return cf_fail(error, CF_USAGE, "run needs a program, as in 'gocore run -- ./server'");
    CF_TRY(read_settings(call, error, &s->settings));
    struct inheritance inheritance = take_signals();
    s->tracer.follows_children = s->settings.follows_children;
    s->program = launch((char *const *)call->operands, &inheritance, &s->tracer);
    if (s->program < 0 || !supervise(s))
        return cf_fail(error, CF_IO, "cannot run %s: %s", call->operands[0], strerror(errno));
    exit_like(s->end.signal, s->end.exit_status);
}

gocore_status goc_run_program(const gocore_call *call, gocore_error *error)
{
    struct supervisor s = { .is_parent = true };
    struct cf_error cause = { "" };
    return goc_conclude(run_program(&s, call, &cause), &cause, NULL, error);
}

static enum cf_status watch_process(struct supervisor *s, const gocore_call *call, struct cf_error *error)
{
    if (call->operand_count > 0)
        return cf_fail(error, CF_USAGE, "watch takes no operands");
    CF_TRY(read_settings(call, error, &s->settings));
    take_signals();
    struct cf_tracee *tracee;
    s->tracer.follows_children = s->settings.follows_children;
    CF_TRY(cf_tracer_attach(&s->tracer, (int)CF_MIN(call->options->target.pid, INT_MAX), error, &tracee));
    s->program = tracee->pid;
    charge_begin(tracee);
    const struct charge *charge = tracee->context;
    notice("watching pid %d%s", s->program,
           charge != NULL && !charge->is_go
               ? ", which is no Go program; only one that it goes on to execute is captured"
               : "");
    return supervise(s) ? CF_OK : cf_fail(error, CF_IO, "cannot watch process %d: %s", s->program, strerror(errno));
}

gocore_status goc_watch_process(const gocore_call *call, gocore_error *error)
{
    struct supervisor s = { 0 };
    struct cf_error cause = { "" };
    enum cf_status status = watch_process(&s, call, &cause);
    for (struct cf_tracee *tracee = s.tracer.tracees; tracee != NULL; tracee = tracee->next)
        charge_end(tracee);
    cf_tracer_fini(&s.tracer);
    cf_arena_fini(&s.crew.arena);
    return goc_conclude(status, &cause, NULL, error);
}
