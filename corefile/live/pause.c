/*
 * PTRACE_SEIZE and PTRACE_INTERRUPT send no signal, so nothing stays stopped once the tracer is gone. A thread that is
 * caught taking a signal is only peeked at (WNOWAIT): collecting its status would erase the signal, should we be
 * killed. The tracer is a thread of its own, since only its end releases a tracee that never came to a stop.
 */
#include "corefile/live/pause.h"

#include "corefile/base/clock.h"
#include "corefile/base/limits.h"
#include "corefile/base/map.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    HIGHEST_PRIORITY = -20,
    POLL_NS = 20 * 1000,
    STUCK_AFTER_NS = 200 * 1000 * 1000,
    PATIENCE = 50 /* times as long for a thread that only waits for a CPU */
};

struct tracer {
    struct cf_pause pause;
    enum cf_status (*work)(void *context, const struct cf_pause *pause);
    void *context;
    struct cf_error *error;
    enum cf_status status;
    int64_t began;
    int64_t ended;
    struct cf_map seen; /* by thread id */
    struct cf_arena arena;
};

/* 'X' if it is gone. */
static char state_of(const struct tracer *tracer, int id)
{
    struct cf_arena arena = { 0 };
    struct cf_task task;
    char state = cf_read_task(&arena, tracer->pause.pid, id, &task) == CF_OK ? task.state : 'X';
    cf_arena_fini(&arena);
    return state;
}

static enum cf_status seize(struct tracer *tracer, int id)
{
    if (cf_map_get(&tracer->seen, id) != NULL)
        return CF_OK;
    if (tracer->seen.len == CF_MAX_THREADS)
        return cf_fail(tracer->error, CF_LIMIT, "process %d has more than %d threads", tracer->pause.pid,
                       CF_MAX_THREADS);
    CF_TRY(cf_map_put(&tracer->arena, &tracer->seen, id, tracer));
    if (ptrace(PTRACE_SEIZE, id, NULL, NULL) == 0)
        return CF_PUSH(&tracer->arena, &tracer->pause.threads, (struct cf_held_thread){ .id = id });
    int cause = errno;
    bool ended = cause == ESRCH || strchr("ZX", state_of(tracer, id)) != NULL;
    return ended ? CF_OK : cf_explain_refusal(tracer->pause.pid, cause, tracer->error);
}

static bool gives_up_on(const struct tracer *tracer, int id)
{
    int64_t waited = cf_clock_ns(CLOCK_MONOTONIC) - tracer->began;
    return waited > STUCK_AFTER_NS &&
           (waited > (int64_t)PATIENCE * STUCK_AFTER_NS || strchr("DZX", state_of(tracer, id)) != NULL);
}

static void await_stop(const struct tracer *tracer, struct cf_held_thread *thread)
{
    siginfo_t info = { 0 };
    while (waitid(P_PID, thread->id, &info, WSTOPPED | WEXITED | WNOHANG | WNOWAIT | __WALL) == 0 && info.si_pid == 0 &&
           !gives_up_on(tracer, thread->id))
        nanosleep(&(struct timespec){ .tv_nsec = POLL_NS }, NULL);
    thread->stopped = info.si_pid != 0 && info.si_code == CLD_TRAPPED;
    /* Our own interrupt, and a stop by job control, have an event number above the signal's. */
    if (thread->stopped && info.si_status >> 8 == 0)
        thread->signal = info.si_status;
}

/* A thread that still runs may start another, so this goes on until a listing shows none that is new. */
static enum cf_status stop_all(struct tracer *tracer)
{
    struct cf_pause *pause = &tracer->pause;
    for (size_t first = 0;; first = pause->threads.len) {
        struct cf_task_ids ids;
        if (cf_list_tasks(&tracer->arena, pause->pid, &ids) != CF_OK)
            return cf_explain_refusal(pause->pid, errno, tracer->error);
        CF_EACH (id, &ids.all)
            CF_TRY(seize(tracer, *id));
        if (pause->threads.len == first)
            return first > 0 ? CF_OK : cf_explain_refusal(pause->pid, ESRCH, tracer->error);
        for (size_t i = first; i < pause->threads.len; i++)
            ptrace(PTRACE_INTERRUPT, pause->threads.items[i].id, NULL, NULL);
        for (size_t i = first; i < pause->threads.len; i++)
            await_stop(tracer, &pause->threads.items[i]);
    }
}

static void *trace(void *context)
{
    struct tracer *tracer = context;
    /* The process waits for this thread, which therefore should not wait for a CPU. Only a privileged user may ask. */
    setpriority(PRIO_PROCESS, gettid(), HIGHEST_PRIORITY);
    tracer->began = cf_clock_ns(CLOCK_MONOTONIC);
    tracer->status = stop_all(tracer);
    if (tracer->status == CF_OK)
        tracer->status = tracer->work(tracer->context, &tracer->pause);
    CF_EACH (thread, &tracer->pause.threads)
        if (thread->stopped)
            ptrace(PTRACE_DETACH, thread->id, NULL, (long)thread->signal);
    tracer->ended = cf_clock_ns(CLOCK_MONOTONIC);
    return NULL;
}

enum cf_status cf_while_paused(int pid, enum cf_status (*work)(void *context, const struct cf_pause *pause),
                               void *context, struct cf_error *error, int64_t *nanoseconds)
{
    /* Ctrl-Z has to wait: it would suspend the process along with us. */
    sigset_t suspension;
    sigset_t before;
    sigemptyset(&suspension);
    sigaddset(&suspension, SIGTSTP);
    sigaddset(&suspension, SIGTTOU);
    pthread_sigmask(SIG_BLOCK, &suspension, &before);
    struct tracer tracer = { { .pid = pid }, work, context, error };
    pthread_t thread;
    int failure = pthread_create(&thread, NULL, trace, &tracer);
    if (failure == 0)
        pthread_join(thread, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    cf_arena_fini(&tracer.arena);
    *nanoseconds = tracer.ended - tracer.began;
    return failure == 0 ? tracer.status : cf_fail(error, CF_NO_MEMORY, "cannot start a thread: %s", strerror(failure));
}

struct cf_bytes cf_held_registers(const struct cf_held_thread *thread, uint32_t note_type, uint8_t *buffer, size_t size)
{
    struct iovec set = { buffer, size };
    bool read = thread->stopped && ptrace(PTRACE_GETREGSET, thread->id, (long)note_type, &set) == 0;
    return read ? (struct cf_bytes){ buffer, set.iov_len } : (struct cf_bytes){ 0 };
}

void cf_held_signal_mask(const struct cf_held_thread *thread, uint64_t *mask)
{
    if (thread->stopped)
        ptrace(PTRACE_GETSIGMASK, thread->id, sizeof *mask, mask);
}
