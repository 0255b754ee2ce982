/* What a process could still do without any goroutine that is blocked. A healthy program that waits has some of it. */
#pragma once

#include "analyzer/analysis/waits/leaks/wakeable.h"

/* From the least to the most. */
enum goc_activity {
    GOC_BLOCKED,
    GOC_SLEEPING,  /* time.Sleep, with nothing to do after it, as a watchdog has */
    GOC_POLLING,   /* it sleeps in a loop that calls only the standard library */
    GOC_TICKING,   /* it waits for a timer, a deadline or a signal; or sleeps between rounds of work */
    GOC_LISTENING, /* or for the network, or in a system call */
    GOC_RUNNING
};

/* Fills `by_goroutine`, and gives the most of the whole process. `ending` is the goroutine that ended it, or NULL. */
enum goc_activity goc_find_activity(struct goc_runtime *rt, const struct goc_waits *waits,
                                    const struct goc_resource_details *details, const struct goc_g *ending,
                                    uint8_t *by_goroutine);
