#include "charge.h"

#include "capture.h"
#include "notice.h"
#include "sampler.h"

#include "corefile/base/clock.h"
#include "corefile/live/live.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>

static const int64_t MILLISECOND = 1000000;
static const int64_t STOPPING_PERIOD = 10 * MILLISECOND;
static const int64_t SAMPLER_DELAY = 200 * MILLISECOND; /* for the runtime to start */
static const int64_t SAMPLER_RETRY = 2000 * MILLISECOND;
static const int64_t LONGEST_HOLD = 300000 * MILLISECOND;

static bool runs_go(int pid)
{
    struct cf_process *process;
    if (cf_live_open(pid, NULL, &process) != CF_OK)
        return false;
    bool is_go = cf_live_has_section(process, ".go.buildinfo") || cf_live_has_section(process, ".note.go.buildid");
    cf_process_close(process);
    return is_go;
}

void charge_end(struct cf_tracee *tracee)
{
    struct charge *charge = tracee->context;
    if (charge == NULL)
        return;
    if (charge->sampler != 0)
        kill(charge->sampler, SIGKILL);
    monitor_fini(&charge->monitor);
    free(charge);
    tracee->context = NULL;
}

void charge_begin(struct cf_tracee *tracee)
{
    charge_end(tracee);
    struct charge *charge = tracee->context = malloc(sizeof *charge);
    if (charge == NULL)
        return;
    int64_t now = cf_clock_ns(CLOCK_MONOTONIC);
    *charge = (struct charge){ tracee, .is_go = runs_go(tracee->pid), .next_sampler = now + SAMPLER_DELAY };
    monitor_init(&charge->monitor, tracee->pid, now);
}

/* Like fork. The child ends with the supervisor, since the process would then run on under it. */
static int fork_helper(bool is_expendable)
{
    int supervisor = getpid();
    int pid = fork();
    if (pid != 0)
        return pid;
    prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0);
    if (getppid() != supervisor)
        _exit(1);
    /* If memory runs out, the OOM killer is to take this rather than the program. */
    int score = is_expendable ? open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC) : -1;
    if (score >= 0) {
        dprintf(score, "1000");
        close(score);
    }
    return 0;
}

static void start_sampler(struct crew *crew, struct charge *charge, int64_t now)
{
    int pid = fork_helper(true);
    if (pid == 0) {
        run_sampler(crew->settings, charge->tracee->pid, crew->pipe[1]);
        _exit(0);
    }
    charge->sampler = CF_MAX(pid, 0);
    charge->next_sampler = now + SAMPLER_RETRY;
}

void charge_dump(struct charge *charge, const struct condition *condition)
{
    if (!charge->is_go || charge->tracee->state != CF_TRACEE_RUNS)
        return;
    charge->condition = condition;
    charge->held_since = cf_clock_ns(CLOCK_MONOTONIC);
    cf_tracee_hold(charge->tracee);
}

int64_t charge_tend(struct crew *crew, struct charge *charge, int64_t now)
{
    struct cf_tracee *tracee = charge->tracee;
    struct monitor *monitor = &charge->monitor;
    if (charge->holder != 0 && now - charge->held_since > LONGEST_HOLD) {
        kill(charge->holder, SIGKILL);
        charge_note_end_of(charge, charge->holder); /* it may be stuck on a disk, and never end */
    }
    if (charge->is_go && charge->sampler == 0 && now >= charge->next_sampler && tracee->state == CF_TRACEE_RUNS &&
        needs_sampler(crew->settings))
        start_sampler(crew, charge, now);
    if (charge->is_go && now >= monitor->next_look) {
        monitor->values[METRIC_SIGTERM] = tracee->deliveries.latest[SIGTERM].info.number != 0;
        const struct condition *due = monitor_look(monitor, crew->settings, tracee->state == CF_TRACEE_RUNS, now);
        if (due != NULL)
            charge_dump(charge, due);
    }
    return tracee->state == CF_TRACEE_STOPPING ? now + STOPPING_PERIOD : charge->is_go ? monitor->next_look : INT64_MAX;
}

/* Only the tracer can read registers. */
static enum cf_status open_held(struct charge *charge, struct cf_error *error, struct cf_process **out)
{
    struct cf_pause pause;
    CF_TRY(cf_live_open(charge->tracee->pid, error, out));
    struct cf_process *process = *out;
    process->ending = charge->tracee->ending;
    process->ending.for_memory = process->ending.signal.number == SIGKILL && monitor_saw_oom_kill(&charge->monitor);
    if (process->ending.kind == CF_NOT_ENDED)
        process->trigger = charge->condition != NULL ? charge->condition->text : "request";
    enum cf_status status = cf_tracee_pause(charge->tracee, &process->arena, &pause);
    status = status == CF_OK ? cf_live_read_held(process, &pause) : status;
    if (status != CF_OK)
        return cf_fail(error, status, "cannot read its threads: %s", cf_status_text(status));
    cf_process_find_signalled(process);
    return CF_OK;
}

static enum cf_status start_capture(struct crew *crew, struct charge *charge, struct cf_process *process,
                                    struct cf_error *error)
{
    bool is_death = process->ending.kind != CF_NOT_ENDED;
    if (CF_PUSH(&crew->arena, &crew->captures, 0) != CF_OK)
        return cf_fail(error, CF_NO_MEMORY, "out of memory");
    int pid = fork_helper(!is_death);
    if (pid == 0) {
        run_capture(&(struct capture_request){ crew->settings, process, is_death ? NULL : charge->condition,
                                               charge->held_since, crew->pipe[1] });
        _exit(0);
    }
    crew->captures.items[crew->captures.len - 1] = pid;
    crew->captures.len -= pid < 0;
    charge->last_holder = charge->holder = CF_MAX(pid, 0);
    return pid > 0 ? CF_OK : cf_fail(error, CF_IO, "cannot fork: %s", strerror(errno));
}

void charge_capture(struct crew *crew, struct charge *charge)
{
    struct cf_tracee *tracee = charge->tracee;
    if (tracee->ending.kind != CF_NOT_ENDED)
        charge->held_since = cf_clock_ns(CLOCK_MONOTONIC);
    struct cf_process *process = NULL;
    struct cf_error error = { "out of memory" };
    if (charge->is_go &&
        (open_held(charge, &error, &process) != CF_OK || start_capture(crew, charge, process, &error) != CF_OK))
        notice("no capture of pid %d: %s", tracee->pid, error.text);
    if (process != NULL)
        cf_process_close(process);
    if (charge->holder == 0)
        cf_tracee_release(tracee);
}

void charge_take_message(struct charge *charge, const struct message *message)
{
    if (message->kind == MESSAGE_SAMPLE && message->sender == charge->sampler)
        monitor_take_sample(&charge->monitor, message);
    else if (message->kind == MESSAGE_FALSE_ALARM && message->sender == charge->last_holder)
        monitor_rearm(&charge->monitor);
    else if (message->kind == MESSAGE_RELEASE)
        charge_note_end_of(charge, message->sender);
}

void charge_note_end_of(struct charge *charge, int pid)
{
    if (pid == charge->sampler)
        charge->sampler = 0;
    if (pid == charge->holder) {
        charge->holder = 0;
        cf_tracee_release(charge->tracee);
    }
}
