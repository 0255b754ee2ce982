#include "sampler.h"

#include "message.h"

#include "analyzer/runtime/heap/memstats.h"
#include "analyzer/runtime/sched/goroutine.h"
#include "corefile/base/clock.h"

enum {
    LEAST_PERIOD_NS = 500 * 1000 * 1000,
    IDLE_PER_BUSY = 100 /* so that sampling takes a hundredth of a CPU, however large the process is */
};

static bool watches(const struct settings *settings, enum metric metric)
{
    for (size_t i = 0; i < settings->condition_count; i++)
        if (settings->conditions[i].metric == metric)
            return true;
    return false;
}

bool needs_sampler(const struct settings *settings)
{
    return watches(settings, METRIC_HEAP) || watches(settings, METRIC_GOROUTINES) || watches(settings, METRIC_DEADLOCK);
}

/* What cannot be read in a process that runs keeps its last value, so that a condition does not lapse. */
static void update_sample(const struct settings *settings, gocore_target *target, const gocore_options *options,
                          struct message *sample)
{
    struct goc_runtime *rt = target->inner->rt;
    const struct goc_memstats *stats = watches(settings, METRIC_HEAP) ? goc_memstats(rt) : NULL;
    if (stats != NULL)
        sample->heap_bytes = stats->value[GOC_STAT_HEAP_ALLOC];
    const struct goc_goroutines *all = watches(settings, METRIC_GOROUTINES) ? goc_goroutines(rt) : NULL;
    if (all != NULL && all->gs.len > 0) {
        sample->goroutines = 0;
        CF_EACH (g, &all->gs)
            sample->goroutines += !g->system;
    }
    sample->deadlocked =
        watches(settings, METRIC_DEADLOCK) && gocore_report(target, "waits", options, NULL, NULL) == GOCORE_FINDING;
}

static void sample_forever(const struct settings *settings, gocore_target *target, const gocore_options *options,
                           int pipe)
{
    int64_t began = 0;
    int64_t last_cost = 0;
    struct message sample = { MESSAGE_SAMPLE };
    while (target->inner->rt != NULL) {
        update_sample(settings, target, options, &sample);
        if (!send_message(pipe, sample))
            return;
        int64_t now = cf_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
        /* The lesser of two, since any sample may be the one that pays for reading a part of the binary. */
        int64_t rest = CF_MAX(CF_MIN(now - began, last_cost) * IDLE_PER_BUSY, LEAST_PERIOD_NS);
        last_cost = began != 0 ? now - began : 0;
        nanosleep(&(struct timespec){ rest / 1000000000, rest % 1000000000 }, NULL);
        began = now;
        if (gocore_refresh(target, options, NULL) != GOCORE_OK)
            return;
    }
}

void run_sampler(const struct settings *settings, int pid, int pipe)
{
    char number[16];
    snprintf(number, sizeof number, "%d", pid);
    gocore_options *options = gocore_options_new();
    gocore_target *target = NULL;
    if (options != NULL && gocore_options_set(options, "pid", number, NULL) == GOCORE_OK &&
        gocore_options_set(options, "no-stop", NULL, NULL) == GOCORE_OK &&
        gocore_options_set(options, "fail-on", "deadlock", NULL) == GOCORE_OK &&
        gocore_options_set(options, "output", "/dev/null", NULL) == GOCORE_OK &&
        gocore_open(NULL, NULL, options, NULL, &target) == GOCORE_OK)
        sample_forever(settings, target, options, pipe);
    gocore_close(target);
    gocore_options_free(options);
}
