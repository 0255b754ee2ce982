/* Goroutines that can never wake, because nothing that can still run can reach what they wait on. */
#pragma once

#include "analyzer/analysis/waits/leaks/wakeable.h"

/* Leaked goroutines with the same stack and go statement. */
struct goc_leak {
    const struct goc_stack *stack;
    goc_g_list members;  /* by id */
    uint64_t heap_bytes; /* that only leaked goroutines reach; what several groups share counts for one of them */
    uint64_t stack_bytes;
};

struct goc_leaks {
    struct goc_wakeable wakeable;
    bool *excused; /* by goroutine: it waits for ever by design, or was to be ignored */

    /* These are left empty if the leaks were wanted only if cheap. */
    CF_VEC(struct goc_leak) all; /* the largest first */
    size_t ignored;              /* goroutines */
    bool proven; /* else the heap could not be read, and only nil channels and empty selects are listed */
};

struct goc_leak_options {
    bool only_if_cheap;
    const char *const *ignore; /* leaves out a goroutine if a function on its stack, or its creator, matches one */
    size_t ignore_count;
};

/* Marks the heap. The result depends on the options, so it is not kept beyond the question. */
CF_MUST enum cf_status goc_find_leaks(struct goc_target *target, const struct goc_waits *waits,
                                      const struct goc_resource_details *details, struct goc_leak_options options,
                                      struct cf_error *error, struct goc_leaks *out);
