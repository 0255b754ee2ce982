/* The state of the sync package's types. Each is found from the semaphore in it that a goroutine sleeps on. */
#pragma once

#include "analyzer/runtime/access/runtime.h"

struct goc_mutex {
    cf_addr addr;
    bool locked;
    bool starving;
};

struct goc_rwmutex {
    cf_addr addr;
    int64_t active_readers;
    int64_t blocked_readers;
    bool writer_pending; /* a writer waits for the active readers to leave */
    bool write_locked;
};

struct goc_wait_group {
    cf_addr addr;
    int64_t counter;
};

struct goc_cond {
    cf_addr first_waiter; /* a sudog */
    cf_addr lock;         /* its L, if that is one of the sync package's own locks; else 0 */
};

enum goc_rwmutex_semaphore {
    GOC_RWMUTEX_READERS, /* where readers wait for a writer */
    GOC_RWMUTEX_WRITER,  /* where that writer waits for readers */
    GOC_RWMUTEX_QUEUE,   /* where further writers wait */
};

CF_MUST enum cf_status goc_read_mutex(struct goc_runtime *rt, cf_addr semaphore, struct goc_mutex *out);
CF_MUST enum cf_status goc_read_rwmutex(struct goc_runtime *rt, enum goc_rwmutex_semaphore which, cf_addr semaphore,
                                        struct goc_rwmutex *out);
CF_MUST enum cf_status goc_read_wait_group(struct goc_runtime *rt, cf_addr semaphore, struct goc_wait_group *out);
/* CF_INVALID unless it is a Cond that has been used, which points to itself. */
CF_MUST enum cf_status goc_read_cond(struct goc_runtime *rt, cf_addr addr, struct goc_cond *out);

/* How far into an RWMutex that semaphore is, and how far into a Once its Mutex. */
CF_MUST enum cf_status goc_rwmutex_offset(struct goc_runtime *rt, enum goc_rwmutex_semaphore which, uint64_t *out);
CF_MUST enum cf_status goc_once_mutex_offset(struct goc_runtime *rt, uint64_t *out);
