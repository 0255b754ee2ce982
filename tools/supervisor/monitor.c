#include "monitor.h"

#include "corefile/base/map.h"
#include "corefile/live/procfs.h"

enum {
    MILLISECOND = 1000 * 1000,
    SURVEY_PERIOD = 1000 * MILLISECOND,
    LONGEST_PERIOD = 200 * MILLISECOND,
    SHORTEST_PERIOD = 10 * MILLISECOND,
    FASTEST_GROWTH = 2, /* in bytes per nanosecond */

    STAT_USER_TIME = 14,
    STAT_SYSTEM_TIME = 15
};

/* GOMEMLIMIT can keep a healthy heap swinging about the threshold, and each of these dumps is a long pause. */
static const int64_t UNASKED_DUMP_INTERVAL = 3600LL * 1000 * MILLISECOND;

/* A wrapper script or a service manager may move the process at any time. Tells whether it has. */
static bool follow_cgroup(struct monitor *monitor)
{
    struct cf_arena arena = { 0 };
    struct cf_bytes groups = cf_read_pseudo_file(&arena, "/proc/%d/cgroup", cf_living_thread(monitor->pid));
    uint64_t membership = groups.data != NULL ? cf_hash_text((const char *)groups.data) : monitor->membership;
    cf_arena_fini(&arena);
    if (membership == monitor->membership)
        return false;
    monitor->membership = membership;
    cf_arena_fini(&monitor->arena);
    monitor->cgroup = cf_find_cgroup(&monitor->arena, monitor->pid, "memory");
    return true;
}

/* What changes slowly, or means something only over a while. */
static void survey(struct monitor *monitor, int64_t now)
{
    bool moved = follow_cgroup(monitor);
    uint64_t oom_kills = cf_count_oom_kills(&monitor->cgroup);
    monitor->oom_kills[1] = moved ? oom_kills : monitor->oom_kills[0];
    monitor->oom_kills[0] = oom_kills;
    monitor->limit = cf_read_memory_limit(&monitor->cgroup);

    struct cf_arena arena = { 0 };
    struct cf_bytes stat = cf_read_pseudo_file(&arena, "/proc/%d/stat", monitor->pid);
    int64_t ticks = cf_stat_field(stat, STAT_USER_TIME) + cf_stat_field(stat, STAT_SYSTEM_TIME);
    cf_arena_fini(&arena);
    if (monitor->last_survey != 0)
        monitor->values[METRIC_CPU] = 100e9 * (double)(ticks - monitor->cpu_ticks) / (double)sysconf(_SC_CLK_TCK) /
                                      (double)(now - monitor->last_survey);
    monitor->cpu_ticks = ticks;
    monitor->last_survey = now;
}

void monitor_init(struct monitor *monitor, int pid, int64_t now)
{
    *monitor = (struct monitor){ .pid = pid, .next_look = now };
    survey(monitor, now);
}

void monitor_fini(struct monitor *monitor)
{
    cf_arena_fini(&monitor->arena);
}

void monitor_take_sample(struct monitor *monitor, const struct message *sample)
{
    monitor->values[METRIC_HEAP] = (double)sample->heap_bytes;
    monitor->values[METRIC_GOROUTINES] = (double)sample->goroutines;
    monitor->values[METRIC_DEADLOCK] = sample->deadlocked;
    monitor->next_look = 0;
}

static void read_status(struct monitor *monitor)
{
    struct cf_arena arena = { 0 };
    struct cf_bytes status = cf_read_pseudo_file(&arena, "/proc/%d/status", cf_living_thread(monitor->pid));
    monitor->values[METRIC_RSS] = (double)(cf_labelled_number(status, "VmRSS:", 10) << 10);
    monitor->values[METRIC_THREADS] = (double)cf_labelled_number(status, "Threads:", 10);
    cf_arena_fini(&arena);
}

const struct condition *monitor_look(struct monitor *monitor, const struct settings *settings, bool can_dump,
                                     int64_t now)
{
    if (now - monitor->last_survey >= SURVEY_PERIOD)
        survey(monitor, now);
    size_t count = settings->condition_count - (settings->dumps_near_limit && !monitor->limit.is_cgroup);
    if (count > 0)
        read_status(monitor);
    bool has_waited = monitor->last_dump == 0 || now - monitor->last_dump >= settings->min_interval;
    int64_t period = count > 0 ? LONGEST_PERIOD : SURVEY_PERIOD;
    const struct condition *due = NULL;
    for (size_t i = 0; i < count; i++) {
        const struct condition *condition = &settings->conditions[i];
        double margin = threshold_of(condition, monitor->limit.bytes) - monitor->values[condition->metric];
        /* With a limit, the look that is too late comes after the kill. */
        if (condition->metric == METRIC_RSS && margin >= 0)
            period = CF_MIN(period, CF_MAX((int64_t)margin / FASTEST_GROWTH, SHORTEST_PERIOD));
        bool is_unasked = settings->dumps_near_limit && i + 1 == settings->condition_count;
        bool may_dump = can_dump && has_waited && (!is_unasked || now >= monitor->next_unasked_dump);
        if (is_due(condition, &monitor->states[i], margin < 0, now) && may_dump) {
            if (is_unasked)
                monitor->next_unasked_dump = now + UNASKED_DUMP_INTERVAL;
            monitor->states[i].fired = true;
            monitor->last_dump = now;
            monitor->last_fired = due != NULL ? monitor->last_fired : i;
            due = due != NULL ? due : condition;
        }
    }
    monitor->next_look = now + period;
    return due;
}

void monitor_rearm(struct monitor *monitor)
{
    monitor->states[monitor->last_fired] = (struct condition_state){ 0 };
    monitor->values[METRIC_DEADLOCK] = 0;
}

/* The kernel counts a kill before it sends the signal, so the last survey may have seen this one already. */
bool monitor_saw_oom_kill(struct monitor *monitor)
{
    uint64_t before = follow_cgroup(monitor) ? 0 : monitor->oom_kills[1];
    return cf_count_oom_kills(&monitor->cgroup) > before;
}
