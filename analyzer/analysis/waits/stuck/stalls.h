/* Goroutines that are stuck though no deadlock explains it, each with those that wait behind it. */
#pragma once

#include "analyzer/analysis/waits/leaks/leaks.h"
#include "analyzer/analysis/waits/stuck/occasion.h"

enum goc_stall_ground {
    GOC_STALL_UNREACHABLE, /* nothing that can run has what they wait on */
    GOC_STALL_ALL_BLOCKED, /* a global has it, but no goroutine is awake to use that */
    GOC_STALL_UNSERVED     /* others are awake, but none is seen to be going to use it */
};

/* Goroutines that are stuck at the same line, or in cycles of the same lines. */
struct goc_stall {
    goc_g_list members; /* by id, as are the victims */
    goc_g_list victims;
    enum goc_stall_ground ground;
    size_t cycles;      /* in which the members wait for each other */
    bool holds_up_main; /* main or a test is one of them, or a victim */
    bool idle;          /* they are workers that wait for a job */
};

struct goc_stalls {
    CF_VEC(struct goc_stall *) all; /* the most telling first */
    goc_g_list *behind_deadlock;    /* by deadlock: more victims than the wait graph alone shows */
};

/* The result is in the question's arena. */
CF_MUST enum cf_status goc_find_stalls(struct goc_target *target, const struct goc_waits *waits,
                                       const struct goc_resource_details *details, const struct goc_leaks *leaks,
                                       enum goc_stall_occasion occasion, struct goc_stalls *out);
