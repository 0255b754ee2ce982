/* The goroutines that may be going to release a resource, and how many of them it has room for. */
#pragma once

#include "analyzer/analysis/waits/model/model.h"

/* A pending release that the code shows, before it is checked against the state of the resource. */
struct goc_candidate {
    struct goc_wait_owner owner; /* without its links */
    bool acquired;               /* the code shows that it took this lock; a deferred Unlock may come before its Lock */
    bool handed_off;             /* see GOC_LOCK_HANDED_OFF; or another goroutine may have swapped it */
    bool reloaded;               /* see goc_frame_lock */
    bool vague;                  /* it holds some lock, and nothing says that it is this one */
};

/* A lock that a goroutine holds, and of whose address no frame has a trace. */
struct goc_lost_lock {
    struct goc_wait_owner owner; /* without its resource */
    int64_t offset;              /* into whatever it is part of */
    cf_addr taken_at;
    bool has_unlock;
};

struct goc_candidates {
    CF_VEC(struct goc_candidate) all;
    CF_VEC(struct goc_lost_lock) lost;
    bool lock_in_motion; /* a running goroutine is taking or releasing a lock whose address is lost */
};

/* How many goroutines can have that release of a lock or a WaitGroup pending at once. */
static inline int64_t goc_lock_capacity(const struct goc_resource *resource, enum goc_release_op release)
{
    if (resource->kind == GOC_WAIT_GROUP)
        return resource->group.counter;
    if (resource->kind != GOC_WAIT_RWMUTEX)
        return release == GOC_RELEASE_UNLOCK && resource->mutex.locked;
    return release == GOC_RELEASE_UNLOCK ? resource->rwmutex.write_locked : resource->rwmutex.active_readers;
}

/* Whether it is a lock that is held, and no owner is known. */
static inline bool goc_lacks_owner(const struct goc_resource *resource)
{
    return goc_is_lock(resource) && resource->owners == NULL &&
           goc_lock_capacity(resource, GOC_RELEASE_UNLOCK) + goc_lock_capacity(resource, GOC_RELEASE_READ_UNLOCK) > 0;
}
