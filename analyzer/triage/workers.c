/*
 * Processes, not threads: libdw is not thread-safe. Workers take items from a shared counter and append their output to
 * a shared file. Each holds one end of a socket, so the parent sees when the last has ended, and they see if it has.
 */
#include "analyzer/triage/workers.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

struct place {
    size_t offset;
    size_t size;
    bool done;
};

struct board {
    atomic_size_t next_item;
    atomic_size_t output_size;
    struct place places[];
};

struct pool {
    const struct goc_work *work;
    struct board *board;
    int output;
    size_t finished;
};

static void run_item(const struct pool *pool, size_t index, bool *warm)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (out == NULL)
        return;
    enum cf_status status = pool->work->run(pool->work->context, index, out, warm);
    if (fclose(out) == 0 && status == CF_OK) {
        size_t offset = atomic_fetch_add(&pool->board->output_size, size);
        bool written = pwrite(pool->output, text, size, (off_t)offset) == (ssize_t)size;
        pool->board->places[index] = (struct place){ offset, size, written };
    }
    free(text);
}

_Noreturn static void work_and_exit(const struct pool *pool, int parent)
{
    signal(SIGBUS, SIG_DFL); /* the calling program's handler speaks for the whole program */
    size_t helpers = pool->work->jobs - 1;
    bool warm = false;
    for (size_t index; (index = atomic_fetch_add(&pool->board->next_item, 1)) < pool->work->count;) {
        run_item(pool, index, &warm);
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

static void report(const struct pool *pool, size_t done)
{
    const struct cf_progress *progress = &pool->work->progress;
    if (progress->report != NULL)
        progress->report(progress->context, pool->work->step, done, pool->work->count);
}

/* Until the list is done or all workers have died. */
static enum cf_status run_round(struct pool *pool)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return CF_IO;
    pid_t first = fork();
    if (first == 0) {
        close(ends[0]);
        work_and_exit(pool, ends[1]);
    }
    close(ends[1]);
    char ticks[256];
    for (ssize_t got; (got = read(ends[0], ticks, sizeof ticks)) > 0 || (got < 0 && errno == EINTR);)
        report(pool, pool->finished += got > 0 ? (size_t)got : 0);
    close(ends[0]);
    while (first > 0 && waitpid(first, NULL, 0) < 0 && errno == EINTR)
        continue;
    return first > 0 ? CF_OK : CF_IO;
}

static enum cf_status collect(const struct pool *pool, struct cf_arena *arena, struct cf_bytes *outputs)
{
    for (size_t i = 0; i < pool->work->count; i++) {
        const struct place *place = &pool->board->places[i];
        uint8_t *data = place->done ? cf_arena_alloc(arena, place->size + 1, 1) : NULL;
        if (place->done && data == NULL)
            return CF_NO_MEMORY;
        if (data != NULL && pread(pool->output, data, place->size, (off_t)place->offset) != (ssize_t)place->size)
            return CF_IO;
        outputs[i] = (struct cf_bytes){ data, place->size };
    }
    return CF_OK;
}

enum cf_status goc_run_workers(const struct goc_work *work, struct cf_arena *arena, struct cf_error *error,
                               struct cf_bytes *outputs)
{
    size_t board_size = sizeof(struct board) + work->count * sizeof(struct place);
    struct pool pool = { work, mmap(NULL, board_size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0),
                         memfd_create("gocore-results", MFD_CLOEXEC) };
    enum cf_status status = pool.board != MAP_FAILED && pool.output >= 0 ? CF_OK : CF_IO;
    for (size_t taken = 0; status == CF_OK && taken < work->count; taken = pool.board->next_item) {
        status = run_round(&pool);
        if (pool.board->next_item == taken) /* killed before it began: that would go on forever */
            status = CF_IO;
    }
    if (status == CF_OK)
        status = collect(&pool, arena, outputs);
    if (status == CF_IO)
        cf_fail(error, status, "cannot run worker processes: %s", strerror(errno));
    report(&pool, work->count);
    if (pool.output >= 0)
        close(pool.output);
    if (pool.board != MAP_FAILED)
        munmap(pool.board, board_size);
    return status;
}
