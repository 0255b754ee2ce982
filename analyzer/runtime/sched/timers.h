/* The runtime's clock, and its timers from before and after their rewrite in Go 1.23. */
#pragma once

#include "analyzer/runtime/sched/goroutine.h"

enum {
    GOC_TIMER_BYTES = 96 /* about; for prefetching */
};

enum goc_timer_kind {
    GOC_TIMER_OTHER,
    GOC_TIMER_SLEEP,    /* wakes the g at `argument` */
    GOC_TIMER_CHANNEL,  /* sends on the channel at `argument` */
    GOC_TIMER_FUNCTION, /* starts the closure at `argument` */
    GOC_TIMER_DEADLINE, /* of a network connection */
};

struct goc_timer {
    cf_addr addr;
    cf_addr argument;
    const char *function; /* the closure's, else the runtime's own; NULL if unknown */
    int64_t when;         /* on the runtime's clock; 0 if it is stopped or has fired, -1 on synctest's clock */
    int64_t period;       /* 0 unless it is a ticker */
    enum goc_timer_kind kind;
    int32_t p; /* whose heap it is in; -1 if that is not known */
};

struct goc_timers {
    CF_VEC(struct goc_timer) all; /* those that will fire, by P */
    CF_VEC(cf_addr) heaps;        /* the Ps' arrays, which still point to some stopped timers too */
    int64_t last_tick;            /* a ticker has fired, or was started, one period before it is due */
    bool incomplete;
};

CF_MUST enum cf_status goc_read_timer(struct goc_runtime *rt, cf_addr addr, struct goc_timer *out);

/* Where a g points to the timer of its time.Sleep. */
CF_MUST enum cf_status goc_sleep_timer_offset(struct goc_runtime *rt, uint64_t *out);

/* Read on first use. Never NULL. From Go 1.23 a channel's timer may be left out while nobody waits on it. */
const struct goc_timers *goc_timers(struct goc_runtime *rt);

/*
 * The latest moment that the runtime is known to have seen on its monotonic clock, in nanoseconds. The true time of the
 * core is the same or later. CF_NOT_FOUND if nothing tells.
 */
CF_MUST enum cf_status goc_latest_time(struct goc_runtime *rt, int64_t *out);

/* The nanoseconds from the latest time known to `when`: the most that can be left. False if that is unknown. */
bool goc_time_until(struct goc_runtime *rt, int64_t when, int64_t *out);
