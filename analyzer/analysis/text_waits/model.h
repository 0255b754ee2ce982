/* Who waits on what, as far as the frames and argument words of a text tell. */
#pragma once

#include "analyzer/snapshot/snapshot.h"

/* A lock as one frame's code refers to it. */
struct goc_lock_use {
    const char *name;  /* as the source spells it; may be NULL */
    const char *field; /* equal for locks that may be the same one */
    const char *type;  /* of what it is part of; NULL if unknown */
    bool is_global;    /* then equal fields are the same lock */
    cf_addr address;   /* 0 if unknown */
    int argument;      /* which of the frame's arguments points to what it is part of; -1 if none */
    bool has_offset;
    int64_t offset;                   /* from that pointer */
    bool shared;                      /* RLock */
    bool deferred;                    /* its Unlock is, so no helper is meant to release it */
    bool in_doubt;                    /* a function that was called since may have released it */
    const struct goc_location *place; /* of the Lock call */
};

/* What one call has locked and not yet unlocked, and the lock that it is taking. */
struct goc_call_locks {
    CF_VEC(struct goc_lock_use) held;
    struct goc_lock_use wanted; /* its field is NULL if unknown */
    bool known;                 /* the code could be read */
};

struct goc_text_holder {
    const struct goc_goroutine *goroutine;
    const struct goc_lock_use *use;
    bool guessed; /* it holds that field of an object that may be another, has rivals, or may have unlocked */
};

struct goc_text_waiter {
    const struct goc_goroutine *goroutine;
    const char *op; /* as in JSON */
};

/* Without an address, it stands for whatever is waited on in one way at one line. */
struct goc_text_resource {
    const char *kind; /* as in JSON */
    const char *noun;
    bool is_lock;
    cf_addr address;
    const struct goc_lock_use *use; /* a waiter's; NULL if unknown */
    int64_t longest_wait;
    CF_VEC(struct goc_text_waiter) waiters;
    CF_VEC(struct goc_text_holder) holders;
};

/* Each waits for a lock that the next one holds. */
struct goc_text_step {
    const struct goc_goroutine *goroutine;
    const struct goc_text_resource *resource;
    const struct goc_text_holder *holder;
};

struct goc_text_deadlock {
    CF_VEC(struct goc_text_step) steps;
    struct goc_goroutine_set members;
    struct goc_goroutine_set victims;
    bool guessed; /* as one of its holders is */
};

struct goc_text_waits {
    CF_VEC(struct goc_text_resource *) resources; /* the longest wait first, then the most waiters */
    struct goc_text_resource **resource_of;       /* parallel to the goroutines; NULL where there is none */
    CF_VEC(struct goc_text_deadlock) deadlocks;
    bool has_evidence; /* the code of some frame could be read */
};
