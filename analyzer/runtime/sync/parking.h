/* The records that tie a parked goroutine to what it waits on. */
#pragma once

#include "analyzer/runtime/stack/unwind.h"

struct goc_sudog {
    cf_addr addr;
    cf_addr g;
    cf_addr next;    /* in a channel's or a Cond's queue */
    cf_addr link;    /* the next case of a select, or the next waiter on a semaphore */
    cf_addr elem;    /* the value being sent, or the semaphore; 0 once it has left its queue */
    cf_addr channel; /* 0 unless it waits on one */
    bool leads;      /* others queue behind it on a semaphore */
};

/* Reads the records of many goroutines, and binds their layouts once. A zeroed one with `rt` set is ready. */
struct goc_parking {
    struct goc_runtime *rt;
    const struct goc_layout *sudog;
    const struct goc_layout *poll;
};

CF_MUST enum cf_status goc_read_sudog(struct goc_parking *parking, cf_addr addr, struct goc_sudog *out);

/*
 * The sudog of a goroutine that waits on a semaphore. Before Go 1.26 the g does not point to it, so it is looked for in
 * the innermost frames. `hint` starts at 0, and keeps its offset from sp for the next goroutine with the same stack.
 */
CF_MUST enum cf_status goc_find_semaphore_sudog(struct goc_parking *parking, const struct goc_g *g, size_t *hint,
                                                struct goc_sudog *out);

/* The sync.Cond that a goroutine waits on, found on its stack with a `hint` as above. */
CF_MUST enum cf_status goc_find_cond(struct goc_runtime *rt, const struct goc_g *g, size_t *hint, cf_addr *out);

static inline bool goc_is_cond_wait(const struct goc_frame *frame)
{
    return frame->site->func.name != NULL && strcmp(frame->site->func.name, "sync.(*Cond).Wait") == 0;
}

/* How far below the top of its stack a goroutine in a select has its cases, the same for all with that stack. */
CF_MUST enum cf_status goc_find_select_cases(struct goc_runtime *rt, const struct goc_g *g, uint64_t *depth);

/* The place of a channel among those cases. */
CF_MUST enum cf_status goc_select_case_of(struct goc_runtime *rt, const struct goc_g *g, uint64_t depth,
                                          cf_addr channel, uint64_t *out);

struct goc_poll {
    cf_addr addr; /* of its pollDesc */
    int64_t fd;
    bool writes;
    int64_t deadline; /* on the runtime's clock; 0 for none, negative once it has passed */
};

/* What a goroutine waits for in the network poller, found on its stack with a `hint` as above. */
CF_MUST enum cf_status goc_find_poll(struct goc_parking *parking, const struct goc_g *g, size_t *hint,
                                     struct goc_poll *out);
