/*
 * Processes, not threads: libdw is not thread-safe. Workers take tasks from a shared counter and append their output to
 * a shared file. Each holds one end of a socket, so the parent sees when the last has ended, and they see if it has.
 */
#include "workers.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

struct result {
    size_t offset;
    size_t size;
    bool done;
};

struct shared {
    atomic_size_t next_task;
    atomic_size_t output_size;
    struct result results[];
};

struct pool {
    const gocore_tasks *tasks;
    struct shared *shared;
    int output;
    size_t finished;
};

static void run_task(const struct pool *pool, size_t index, bool *warm)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (out == NULL)
        return;
    bool succeeded = pool->tasks->run(pool->tasks->context, index, out, warm);
    if (fclose(out) == 0 && succeeded) {
        size_t offset = atomic_fetch_add(&pool->shared->output_size, size);
        bool written = pwrite(pool->output, text, size, (off_t)offset) == (ssize_t)size;
        pool->shared->results[index] = (struct result){ offset, size, written };
    }
    free(text);
}

_Noreturn static void work_and_exit(const struct pool *pool, int parent)
{
    signal(SIGBUS, SIG_DFL); /* the calling program's handler speaks for the whole program */
    size_t helpers = pool->tasks->jobs - 1;
    bool warm = false;
    for (size_t index; (index = atomic_fetch_add(&pool->shared->next_task, 1)) < pool->tasks->count;) {
        run_task(pool, index, &warm);
        if (send(parent, "", 1, MSG_NOSIGNAL) != 1 && errno != EINTR)
            break;
        for (; warm && helpers > 0; helpers--)
            if (fork() == 0)
                helpers = 1;
    }
    close(parent);
    while (wait(NULL) > 0)
        continue;
    _exit(0);
}

/* Until the list is done or all workers have died. */
static bool run_round(struct pool *pool)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    pid_t first = fork();
    if (first == 0) {
        close(ends[0]);
        work_and_exit(pool, ends[1]);
    }
    close(ends[1]);
    char ticks[256];
    for (ssize_t got; (got = read(ends[0], ticks, sizeof ticks)) > 0 || (got < 0 && errno == EINTR);)
        pool->tasks->progress(pool->tasks->context, pool->finished += got > 0 ? (size_t)got : 0);
    close(ends[0]);
    while (first > 0 && waitpid(first, NULL, 0) < 0 && errno == EINTR)
        continue;
    return first > 0;
}

static bool hand_over(const struct pool *pool, size_t index)
{
    const struct result *result = &pool->shared->results[index];
    if (!result->done)
        return true;
    void *output = malloc(result->size + 1);
    bool taken = output != NULL &&
                 pread(pool->output, output, result->size, (off_t)result->offset) == (ssize_t)result->size &&
                 pool->tasks->take(pool->tasks->context, index, output, result->size);
    free(output);
    return taken;
}

static bool run_pool(struct pool *pool)
{
    for (size_t begun = 0; begun < pool->tasks->count; begun = pool->shared->next_task) {
        /* If a worker is killed before it begins a task, trying again could go on forever. */
        if (!run_round(pool) || pool->shared->next_task == begun)
            return false;
    }
    for (size_t i = 0; i < pool->tasks->count; i++)
        if (!hand_over(pool, i))
            return false;
    return true;
}

bool goc_run_in_workers(const gocore_tasks *tasks)
{
    size_t shared_size = sizeof(struct shared) + tasks->count * sizeof(struct result);
    struct pool pool = { tasks, mmap(NULL, shared_size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0),
                         memfd_create("gocore-results", MFD_CLOEXEC) };
    bool succeeded = pool.shared != MAP_FAILED && pool.output >= 0 && run_pool(&pool);
    int cause = errno;
    if (pool.output >= 0)
        close(pool.output);
    if (pool.shared != MAP_FAILED)
        munmap(pool.shared, shared_size);
    errno = cause;
    return succeeded;
}

gocore_status gocore_triage(const char *const *paths, size_t count, const gocore_options *options, FILE *stream,
                            gocore_error *error)
{
    return gocore_triage_with(goc_run_in_workers, paths, count, options, stream, error);
}
