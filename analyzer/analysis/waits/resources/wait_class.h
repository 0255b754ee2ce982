/* What kind of thing a goroutine waits on, told from its wait reason and its stack alone. */
#pragma once

#include "analyzer/analysis/waits/resources/queues.h"

struct goc_wait_class {
    enum goc_wait_kind kind;
    enum goc_wait_op op;
    enum goc_rwmutex_semaphore semaphore; /* of an RWMutex */
};

/* What goroutines with the same stack have in common, so that it is worked out once. */
struct goc_group_wait {
    struct goc_wait_class how;
    bool waits;
    bool selects;
    struct goc_waiter_pool pool;

    /* Learnt from the last member, as a guess for the next. */
    size_t hint;        /* where it points to what it waits on: an offset from its sp, or for a sleep in its g */
    bool own_resources; /* it was the first to wait on something */
    bool own_timers;    /* which was a channel with a timer */
    cf_addr semaphore;  /* that it sleeps on */
    struct goc_resource *around_semaphore;
};

/* False if the goroutines of `group` do not wait, or not on anything of the program. */
bool goc_classify_wait(const struct goc_stack_group *group, struct goc_wait_class *out);
