/* Keeps an eye on one process: its memory limit, the OOM killer, and the conditions of --when. */
#pragma once

#include "message.h"
#include "settings.h"

#include "corefile/live/cgroup.h"

struct monitor {
    int pid;
    struct cf_memory_limit limit;
    double values[METRIC_COUNT];
    int64_t next_look;

    struct condition_state states[MAX_CONDITIONS + 1];
    int64_t last_dump;
    int64_t next_unasked_dump;
    size_t last_fired; /* an index of `states` */
    int64_t last_survey;
    int64_t cpu_ticks;     /* at that time */
    uint64_t oom_kills[2]; /* at the last survey, and at the one before it */
    struct cf_cgroup cgroup;
    uint64_t membership; /* a hash of the groups that it is in */
    struct cf_arena arena;
};

void monitor_init(struct monitor *monitor, int pid, int64_t now);
void monitor_fini(struct monitor *monitor);

void monitor_take_sample(struct monitor *monitor, const struct message *sample);

/* Call it once `next_look` has come. Gives a condition that calls for a dump, if `can_dump`, or NULL. */
const struct condition *monitor_look(struct monitor *monitor, const struct settings *settings, bool can_dump,
                                     int64_t now);

/* Lets the condition that fired last do so again. */
void monitor_rearm(struct monitor *monitor);

/* For a process that has just got SIGKILL. */
bool monitor_saw_oom_kill(struct monitor *monitor);
