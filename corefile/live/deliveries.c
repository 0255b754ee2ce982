#include "corefile/live/deliveries.h"

#include "corefile/base/clock.h"
#include "corefile/os/linux.h"

#include <signal.h>
#include <sys/ptrace.h>
#include <unistd.h>

enum {
    SAME_SENDING_NS = 250 * 1000 * 1000
};

void cf_forward_signal(struct cf_deliveries *deliveries, int pid, int signal, int sender_pid, unsigned sender_uid)
{
    deliveries->senders[signal].pid = sender_pid;
    deliveries->senders[signal].uid = sender_uid;
    kill(pid, signal);
}

static struct cf_siginfo decode(const siginfo_t *info)
{
    enum cf_signal_origin origin = cf_signal_origin(&cf_linux, info->si_signo, info->si_code);
    struct cf_siginfo signal = { .number = info->si_signo,
                                 .code = info->si_code,
                                 .origin = origin,
                                 .has_code = true,
                                 .has_address = origin == CF_SIGNAL_FAULT,
                                 .has_sender = origin == CF_SIGNAL_SENT || origin == CF_SIGNAL_SENT_TO_THREAD };
    signal.address = signal.has_address ? (uintptr_t)info->si_addr : 0;
    signal.sender_pid = signal.has_sender ? info->si_pid : 0;
    signal.sender_uid = signal.has_sender ? info->si_uid : 0;
    return signal;
}

/* What is sent to a whole process group, or to every process of a service, arrives directly and is also forwarded. */
static bool is_duplicate(const struct cf_delivery *earlier, const struct cf_delivery *later)
{
    return earlier->info.has_sender && later->info.has_sender && earlier->info.sender_pid == later->info.sender_pid &&
           earlier->forwarded != later->forwarded && !earlier->merged && later->time - earlier->time < SAME_SENDING_NS;
}

int cf_note_delivery(struct cf_deliveries *deliveries, int thread, int signal)
{
    /* Go's preemption and profiler make nearly all stops, which must be short. */
    siginfo_t info;
    if (signal == SIGURG || signal == SIGPROF || signal >= CF_HOST_SIGNALS ||
        ptrace(PTRACE_GETSIGINFO, thread, NULL, &info) != 0)
        return signal;
    bool forwarded = info.si_code == SI_USER && info.si_pid == getpid();
    if (forwarded) {
        info.si_pid = deliveries->senders[signal].pid;
        info.si_uid = deliveries->senders[signal].uid;
        ptrace(PTRACE_SETSIGINFO, thread, NULL, &info);
    }
    struct cf_delivery delivery = { decode(&info), thread, cf_clock_ns(CLOCK_MONOTONIC), forwarded };
    struct cf_delivery *latest = &deliveries->latest[signal];
    if (is_duplicate(latest, &delivery)) {
        latest->merged = true;
        return 0;
    }
    *latest = delivery;
    return signal;
}
