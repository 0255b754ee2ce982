#include "corefile/base/parallel.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

struct loop {
    cf_parallel_turn *turn;
    void *context;
    size_t count;
    atomic_size_t next;
};

struct worker {
    struct loop *loop;
    size_t number;
    pthread_t thread;
    size_t failed_index;
    enum cf_status status;
};

static void *work(void *context)
{
    struct worker *worker = context;
    struct loop *loop = worker->loop;
    for (size_t index; (index = atomic_fetch_add(&loop->next, 1)) < loop->count;) {
        worker->status = loop->turn(loop->context, index, worker->number);
        if (worker->status != CF_OK) {
            worker->failed_index = index;
            atomic_store(&loop->next, loop->count);
            break;
        }
    }
    return NULL;
}

/* The host's signals belong to the host's threads. A fault cannot be blocked, and guard.h needs SIGBUS. */
static void block_signals(sigset_t *before)
{
    static const int faults[] = { SIGBUS, SIGSEGV, SIGFPE, SIGILL };
    sigset_t blocked;
    sigfillset(&blocked);
    for (size_t i = 0; i < CF_COUNT(faults); i++)
        sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, before);
}

/* Gives how many workers there are then, the caller included. */
static size_t start_threads(struct loop *loop, struct worker *workers, size_t wanted)
{
    sigset_t before;
    block_signals(&before);
    size_t started = 1;
    for (; started < wanted; started++) {
        workers[started] = (struct worker){ .loop = loop, .number = started };
        if (pthread_create(&workers[started].thread, NULL, work, &workers[started]) != 0)
            break;
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

enum cf_status cf_parallel(size_t jobs, size_t count, cf_parallel_turn *turn, void *context)
{
    struct loop loop = { turn, context, count };
    struct worker workers[CF_MAX_JOBS];
    workers[0] = (struct worker){ .loop = &loop };
    size_t wanted = cf_parallel_workers(jobs, count);
    size_t started = wanted > 1 ? start_threads(&loop, workers, wanted) : 1;
    work(&workers[0]);

    const struct worker *first = &workers[0];
    for (size_t i = 1; i < started; i++) {
        pthread_join(workers[i].thread, NULL);
        if (workers[i].status != CF_OK && (first->status == CF_OK || workers[i].failed_index < first->failed_index))
            first = &workers[i];
    }
    return first->status;
}
