/* The conditions of --when. */
#pragma once

#include "corefile/base/status.h"

enum metric {
    METRIC_RSS,
    METRIC_HEAP,
    METRIC_GOROUTINES,
    METRIC_THREADS,
    METRIC_CPU,      /* in percent of one CPU */
    METRIC_DEADLOCK, /* 1 or 0, as is the next */
    METRIC_SIGTERM,
    METRIC_COUNT
};

struct condition {
    const char *text;
    enum metric metric;
    double threshold;
    bool of_limit; /* the threshold is in percent of the memory limit */
    int64_t duration;
};

/* Of one condition in one process. It starts zeroed. */
struct condition_state {
    int64_t since; /* 0 while it does not hold */
    bool fired;    /* and so it has to lapse before it counts again */
};

/* Borrows `text`. */
CF_MUST enum cf_status parse_condition(const char *text, struct cf_error *error, struct condition *out);

static inline double threshold_of(const struct condition *condition, uint64_t memory_limit)
{
    return condition->of_limit ? condition->threshold / 100 * (double)memory_limit : condition->threshold;
}

/* Takes in whether it holds now, and tells whether it calls for a dump. */
bool is_due(const struct condition *condition, struct condition_state *state, bool holds, int64_t now);
