/* The options of `run` and `watch`, checked. */
#pragma once

#include "condition.h"

#include "analyzer/api/handles.h"

enum {
    MAX_CONDITIONS = 16
};

/* It borrows from the options. */
struct settings {
    const char *directory;
    struct condition conditions[MAX_CONDITIONS + 1]; /* with room for the dump near the limit */
    size_t condition_count;
    bool dumps_near_limit; /* then that is the last condition, and counts only in a cgroup with a limit */
    int dump_signal;
    bool follows_children;

    uint64_t max_count;
    uint64_t max_size;
    int64_t min_interval;
    bool compresses;
    bool shrinks;
    bool reports_only;
    bool redacts;

    const char *hook;
    const char *termination_log;
};

CF_MUST enum cf_status read_settings(const gocore_call *call, struct cf_error *error, struct settings *out);
