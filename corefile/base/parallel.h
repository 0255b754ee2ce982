/* A loop whose turns run on several threads. */
#pragma once

#include "corefile/base/status.h"

enum {
    CF_MAX_JOBS = 256
};

/* `worker` is below cf_parallel_workers, and no two turns that run at once have the same; it picks scratch memory. */
typedef enum cf_status cf_parallel_turn(void *context, size_t index, size_t worker);

static inline size_t cf_parallel_workers(size_t jobs, size_t count)
{
    size_t workers = jobs < count ? jobs : count;
    return workers < 1 ? 1 : workers < CF_MAX_JOBS ? workers : CF_MAX_JOBS;
}

/*
 * Runs `turn` for each index below `count`, on at most `jobs` threads, of which the caller is worker 0. Turns start in
 * order, and none after a failure, so the result is that of a plain loop: the status of the lowest index that fails.
 * Where no thread can be started the caller does it all, so a turn must never wait for a later one.
 */
CF_MUST enum cf_status cf_parallel(size_t jobs, size_t count, cf_parallel_turn *turn, void *context);
