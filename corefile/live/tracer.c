/*
 * Every thread is seized with PTRACE_O_TRACEEXIT, so each stops once more as the process dies, while its memory and
 * registers can still be read; SIGKILL is no exception. As in pause.c, a stop is only peeked at unless the thread is to
 * be held, since collecting it would erase a signal, should we be killed.
 */
#include "corefile/live/tracer.h"

#include "corefile/base/clock.h"

#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum {
    PATIENCE_NS = 1000 * 1000 * 1000,      /* with a thread that does not stop */
    KILLED_PATIENCE_NS = 250 * 1000 * 1000 /* the memory of the OOM killer's victim lasts two seconds */
};

enum thread_state {
    THREAD_RUNS,
    THREAD_SUSPENDED,
    THREAD_HELD,
    THREAD_HELD_AT_EXIT,
    THREAD_ENDED /* a main thread stays listed until the others have ended too */
};

struct cf_traced_thread {
    int id;
    enum thread_state state;
    int signal;      /* to deliver when it goes on */
    int stop_signal; /* of job control, while that has stopped it */
};

static struct cf_traced_thread *find_thread(const struct cf_tracer *tracer, int id, struct cf_tracee **owner)
{
    for (*owner = tracer->tracees; *owner != NULL; *owner = (*owner)->next)
        CF_EACH (thread, &(*owner)->threads)
            if (thread->id == id)
                return thread;
    return NULL;
}

/* NULL when out of memory. */
static struct cf_tracee *tracee_of(struct cf_tracer *tracer, int pid)
{
    struct cf_tracee **link = &tracer->tracees;
    while (*link != NULL && (*link)->pid != pid)
        link = &(*link)->next;
    if (*link == NULL && (*link = calloc(1, sizeof **link)) != NULL)
        (*link)->pid = pid;
    return *link;
}

static void free_tracee(struct cf_tracee *tracee)
{
    if (tracee != NULL)
        cf_arena_fini(&tracee->arena);
    free(tracee);
}

void cf_tracer_fini(struct cf_tracer *tracer)
{
    free_tracee(tracer->gone);
    for (struct cf_tracee *next; tracer->tracees != NULL; tracer->tracees = next) {
        next = tracer->tracees->next;
        free_tracee(tracer->tracees);
    }
}

static uint64_t status_number(int id, const char *label)
{
    struct cf_arena arena = { 0 };
    uint64_t number = cf_labelled_number(cf_read_pseudo_file(&arena, "/proc/%d/status", id), label, 10);
    cf_arena_fini(&arena);
    return number;
}

/* Gives the number of threads that it added. A refusal goes to `cause`. */
static size_t seize_listed(struct cf_tracer *tracer, struct cf_tracee *tracee, int *cause)
{
    long options = PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT |
                   (tracer->follows_children ? PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK : 0);
    struct cf_arena arena = { 0 };
    struct cf_task_ids ids = { 0 };
    size_t before = tracee->threads.len;
    if (cf_list_tasks(&arena, tracee->pid, &ids) == CF_OK) {
        CF_EACH (id, &ids.all) {
            /* One that is traced already, having been started by a traced thread, joins at its first stop. */
            if (ptrace(PTRACE_SEIZE, *id, NULL, options) != 0)
                *cause = errno;
            else if (CF_PUSH(&tracee->arena, &tracee->threads, (struct cf_traced_thread){ .id = *id }) != CF_OK)
                break;
        }
    }
    cf_arena_fini(&arena);
    return tracee->threads.len - before;
}

enum cf_status cf_tracer_attach(struct cf_tracer *tracer, int pid, struct cf_error *error, struct cf_tracee **out)
{
    int group = (int)status_number(pid, "Tgid:");
    struct cf_tracee *tracee = tracee_of(tracer, group != 0 ? group : pid);
    if (tracee == NULL)
        return cf_fail(error, CF_NO_MEMORY, "out of memory");
    int cause = ESRCH;
    while (seize_listed(tracer, tracee, &cause) > 0)
        continue;
    if (tracee->threads.len == 0)
        return cf_explain_refusal(pid, cause, error);
    *out = tracee;
    return CF_OK;
}

/* A new thread or child shows first by a stop. NULL if it is not to be traced. */
static struct cf_traced_thread *adopt(struct cf_tracer *tracer, int id, struct cf_tracee **owner)
{
    int pid = (int)status_number(id, "Tgid:");
    bool wanted = pid != 0 && (tracer->follows_children || (tracer->tracees != NULL && tracer->tracees->pid == pid));
    *owner = wanted ? tracee_of(tracer, pid) : NULL;
    if (*owner == NULL || CF_PUSH(&(*owner)->arena, &(*owner)->threads, (struct cf_traced_thread){ .id = id }) != CF_OK)
        return NULL;
    return &(*owner)->threads.items[(*owner)->threads.len - 1];
}

static void collect(int id, int kind)
{
    siginfo_t unused;
    waitid(P_PID, id, &unused, kind | WNOHANG | __WALL);
}

static void resume(struct cf_traced_thread *thread)
{
    ptrace(thread->stop_signal != 0 ? PTRACE_LISTEN : PTRACE_CONT, thread->id, NULL, (long)thread->signal);
    thread->state = thread->state == THREAD_HELD_AT_EXIT ? THREAD_ENDED
                    : thread->stop_signal != 0           ? THREAD_SUSPENDED
                                                         : THREAD_RUNS;
}

static bool are_all(const struct cf_tracee *tracee, enum thread_state least, enum thread_state most)
{
    CF_EACH (thread, &tracee->threads)
        if (thread->state != THREAD_ENDED && (thread->state < least || thread->state > most))
            return false;
    return true;
}

static void begin_stopping(struct cf_tracee *tracee)
{
    tracee->state = CF_TRACEE_STOPPING;
    tracee->deadline =
        cf_clock_ns(CLOCK_MONOTONIC) + (tracee->ending.signal.number == SIGKILL ? KILLED_PATIENCE_NS : PATIENCE_NS);
}

/* The number of the system call that a stopped thread is in; -1 if none. */
static long system_call_of(int id)
{
    struct cf_arena arena = { 0 };
    const char *text = (const char *)cf_read_pseudo_file(&arena, "/proc/%d/syscall", id).data;
    long number = text != NULL ? strtol(text, NULL, 10) : -1;
    cf_arena_fini(&arena);
    return number;
}

static void set_ending(struct cf_tracee *tracee, int wait_status)
{
    if (WIFEXITED(wait_status)) {
        tracee->ending = (struct cf_ending){ CF_EXITED, WEXITSTATUS(wait_status) };
        return;
    }
    int number = WTERMSIG(wait_status);
    const struct cf_delivery *delivery = &tracee->deliveries.latest[number < CF_HOST_SIGNALS ? number : 0];
    tracee->ending = (struct cf_ending){ .kind = CF_KILLED, .signal = delivery->info };
    tracee->ending.signal.number = number;
    tracee->ending.thread_id = delivery->thread != 0 ? (int64_t)status_number(delivery->thread, "NSpid:") : 0;
}

/* Whether a thread that has stopped at its exit takes part in the failure of the whole process. */
static bool notes_failure(struct cf_tracee *tracee, int id)
{
    unsigned long wait_status = 0;
    if (tracee->state == CF_TRACEE_LEAVING || ptrace(PTRACE_GETEVENTMSG, id, NULL, &wait_status) != 0 ||
        wait_status == 0)
        return false;
    long call = WIFEXITED((int)wait_status) ? system_call_of(id) : -1;
    if (call == SYS_exit)
        return false;
    if (tracee->ending.kind == CF_NOT_ENDED) {
        set_ending(tracee, (int)wait_status);
        if (tracee->state != CF_TRACEE_HELD)
            begin_stopping(tracee);
    }
    if (call == SYS_exit_group && tracee->ending.thread_id == 0)
        tracee->ending.thread_id = (int64_t)status_number(id, "NSpid:");
    return true;
}

/* `status` is a signal, with a ptrace event above it. */
static bool on_stop(struct cf_tracee *tracee, struct cf_traced_thread *thread, int status, struct cf_event *out)
{
    int id = thread->id;
    int event = status >> 8;
    int signal = status & 0xff;
    if (event == PTRACE_EVENT_EXEC) {
        tracee->threads.len = 1;
        thread = tracee->threads.items;
        memset(&tracee->deliveries.latest, 0, sizeof tracee->deliveries.latest);
    }
    *thread = (struct cf_traced_thread){ id, event == PTRACE_EVENT_EXIT ? THREAD_HELD_AT_EXIT : THREAD_HELD,
                                         event == 0 ? cf_note_delivery(&tracee->deliveries, id, signal) : 0,
                                         event == PTRACE_EVENT_STOP && signal != SIGTRAP ? signal : 0 };
    bool holds = tracee->state == CF_TRACEE_STOPPING || tracee->state == CF_TRACEE_HELD;
    bool was_dying = tracee->ending.kind != CF_NOT_ENDED;
    if (event == PTRACE_EVENT_EXIT) {
        holds = notes_failure(tracee, id);
    } else if (holds && thread->signal != 0 && thread->signal != SIGURG) {
        ptrace(PTRACE_INTERRUPT, id, NULL, NULL); /* it takes the signal first, so that none can be lost */
        holds = false;
    }
    if (holds)
        collect(id, WSTOPPED);
    else
        resume(thread);
    if (!was_dying && tracee->ending.kind != CF_NOT_ENDED) {
        *out = (struct cf_event){ CF_EVENT_DYING, tracee->pid, tracee, tracee->ending.signal.number };
        return true;
    }
    bool suspended = thread->state == THREAD_SUSPENDED && are_all(tracee, THREAD_SUSPENDED, THREAD_SUSPENDED);
    *out =
        (struct cf_event){ suspended ? CF_EVENT_SUSPENDED : CF_EVENT_EXEC, tracee->pid, tracee, thread->stop_signal };
    return suspended || event == PTRACE_EVENT_EXEC;
}

static bool on_end(struct cf_tracer *tracer, const siginfo_t *info, struct cf_event *out)
{
    collect(info->si_pid, WEXITED);
    struct cf_tracee *tracee;
    struct cf_traced_thread *thread = find_thread(tracer, info->si_pid, &tracee);
    if (thread != NULL)
        *thread = tracee->threads.items[--tracee->threads.len];
    if (thread != NULL && info->si_pid != tracee->pid && tracee->threads.len > 0)
        return false;
    bool exited = info->si_code == CLD_EXITED;
    *out = (struct cf_event){ CF_EVENT_GONE, tracee != NULL ? tracee->pid : info->si_pid, tracee,
                              exited ? 0 : info->si_status, exited ? info->si_status : 0 };
    for (struct cf_tracee **link = &tracer->tracees; tracee != NULL && *link != NULL; link = &(*link)->next) {
        if (*link == tracee) {
            *link = tracee->next;
            break;
        }
    }
    tracer->gone = tracee;
    return true;
}

static bool on_change(struct cf_tracer *tracer, const siginfo_t *info, struct cf_event *out)
{
    if (info->si_code == CLD_STOPPED) {
        collect(info->si_pid, WSTOPPED);
        *out = (struct cf_event){ CF_EVENT_SUSPENDED, info->si_pid, NULL, info->si_status };
        return true;
    }
    if (info->si_code != CLD_TRAPPED)
        return on_end(tracer, info, out);
    struct cf_tracee *tracee;
    struct cf_traced_thread *thread = find_thread(tracer, info->si_pid, &tracee);
    thread = thread != NULL ? thread : adopt(tracer, info->si_pid, &tracee);
    if (thread != NULL)
        return on_stop(tracee, thread, info->si_status, out);
    ptrace(PTRACE_DETACH, info->si_pid, NULL, (long)(info->si_status >> 8 == 0 ? info->si_status : 0));
    return false;
}

static bool has_stopped(const struct cf_tracee *tracee)
{
    bool dying = tracee->ending.kind != CF_NOT_ENDED;
    return tracee->state == CF_TRACEE_STOPPING &&
           (are_all(tracee, dying ? THREAD_HELD_AT_EXIT : THREAD_HELD, THREAD_HELD_AT_EXIT) ||
            cf_clock_ns(CLOCK_MONOTONIC) > tracee->deadline);
}

bool cf_tracer_next(struct cf_tracer *tracer, struct cf_event *out)
{
    free_tracee(tracer->gone);
    tracer->gone = NULL;
    for (;;) {
        siginfo_t info = { 0 };
        if (waitid(P_ALL, 0, &info, WEXITED | WSTOPPED | WNOHANG | WNOWAIT | __WALL) != 0 || info.si_pid == 0)
            break;
        if (on_change(tracer, &info, out))
            return true;
    }
    for (struct cf_tracee *tracee = tracer->tracees; tracee != NULL; tracee = tracee->next) {
        if (has_stopped(tracee)) {
            tracee->state = CF_TRACEE_HELD;
            tracee->held_dying = tracee->ending.kind != CF_NOT_ENDED;
            *out = (struct cf_event){ CF_EVENT_HELD, tracee->pid, tracee };
            return true;
        }
    }
    return false;
}

void cf_tracee_hold(struct cf_tracee *tracee)
{
    begin_stopping(tracee);
    CF_EACH (thread, &tracee->threads)
        ptrace(PTRACE_INTERRUPT, thread->id, NULL, NULL);
}

void cf_tracee_release(struct cf_tracee *tracee)
{
    if (tracee->ending.kind != CF_NOT_ENDED && !tracee->held_dying) { /* it was killed while it was held */
        begin_stopping(tracee);
        return;
    }
    tracee->state = tracee->held_dying ? CF_TRACEE_LEAVING : CF_TRACEE_RUNS;
    CF_EACH (thread, &tracee->threads) {
        /* SIGKILL moves a held thread on to its exit, and that stop must not be passed over. */
        siginfo_t moved = { 0 };
        if (thread->state == THREAD_HELD)
            waitid(P_PID, thread->id, &moved, WSTOPPED | WNOHANG | WNOWAIT | __WALL);
        if (moved.si_pid == 0 && (thread->state == THREAD_HELD || thread->state == THREAD_HELD_AT_EXIT))
            resume(thread);
    }
}

enum cf_status cf_tracee_pause(const struct cf_tracee *tracee, struct cf_arena *arena, struct cf_pause *out)
{
    *out = (struct cf_pause){ .pid = tracee->pid };
    CF_EACH (thread, &tracee->threads) {
        bool stopped = thread->state == THREAD_HELD || thread->state == THREAD_HELD_AT_EXIT;
        if (thread->state != THREAD_ENDED)
            CF_TRY(CF_PUSH(arena, &out->threads, (struct cf_held_thread){ thread->id, stopped, thread->signal }));
    }
    return CF_OK;
}
