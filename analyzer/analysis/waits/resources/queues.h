/* Puts waiters in the order of their queues. Goroutines are read first, so that following a queue reads little more. */
#pragma once

#include "analyzer/analysis/waits/model/model.h"

/* Waiters with the same stack mostly share a queue. Kept side by side, they make every walk along it fast. */
struct goc_waiter_pool {
    struct goc_waiter *next;
    size_t left;
    size_t refill; /* how many to allocate at a time; at least 1 */
};

/* A zeroed one with the first three fields set is ready. */
struct goc_queues {
    struct goc_runtime *rt;
    struct goc_waits *waits;
    struct goc_parking parking;
    struct goc_waiter_pool *pool; /* for the next waiters; may be NULL */
    struct cf_map by_sudog;
    bool all_indexed;
    CF_VEC(struct goc_waiter *) leaders; /* of the queues on semaphores */
    struct cf_arena arena;
};

/* For a wait that has no queue. */
CF_MUST enum cf_status goc_queues_add(struct goc_queues *queues, const struct goc_g *g, struct goc_resource *resource,
                                      enum goc_wait_op op);

/* Adds a waiter that goc_queues_fill will put in its place. On a channel, that also sets its `op`. */
CF_MUST enum cf_status goc_queues_expect(struct goc_queues *queues, const struct goc_g *g,
                                         struct goc_resource *resource, enum goc_wait_op op,
                                         const struct goc_sudog *sudog);

/* A goroutine that is missing from one of its queues is being woken, and so not `parked`. */
CF_MUST enum cf_status goc_queues_fill(struct goc_queues *queues);

/* Keeps a copy of `resource`, to be found at `key` unless that is 0. */
CF_MUST enum cf_status goc_add_resource(struct goc_queues *queues, const struct goc_resource *resource, cf_addr key,
                                        struct goc_resource **out);

/* Once the queues are filled: makes the only waiter of `from` the last of `to`. */
void goc_move_waiter(struct goc_resource *from, struct goc_resource *to, enum goc_wait_op op);
