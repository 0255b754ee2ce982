/* The model of waits, as plain data: who waits on what, who could end each wait, and the cycles among them. */
#pragma once

#include "analyzer/extract/stacks.h"
#include "analyzer/runtime/data/channel.h"
#include "analyzer/runtime/sync/parking.h"
#include "analyzer/runtime/sync/sync.h"

/* The order matters: resources are sorted by kind, and only the kinds up to GOC_WAIT_CHANNEL get source names.
 * Those from GOC_WAIT_SEMAPHORE on can end without the help of another goroutine. */
enum goc_wait_kind {
    GOC_WAIT_MUTEX,
    GOC_WAIT_RWMUTEX,
    GOC_WAIT_ONCE,
    GOC_WAIT_GROUP,
    GOC_WAIT_COND,
    GOC_WAIT_WEIGHTED, /* of golang.org/x/sync/semaphore; Acquire counts as a send, and Release as a receive */
    GOC_WAIT_CHANNEL,
    GOC_WAIT_COROUTINE, /* either side of an iter.Pull */
    GOC_WAIT_INIT,      /* a call from C waits until all packages are initialised */
    GOC_WAIT_NIL_CHANNEL,
    GOC_WAIT_EMPTY_SELECT,
    GOC_WAIT_SEMAPHORE,
    GOC_WAIT_C_MUTEX,
    GOC_WAIT_C_THREAD, /* pthread_join; the end of the thread counts as a Done */
    GOC_WAIT_NETPOLL,
    GOC_WAIT_SLEEP,
    GOC_WAIT_KIND_COUNT
};

enum goc_wait_op {
    GOC_OP_WAIT,
    GOC_OP_SEND,
    GOC_OP_RECEIVE,
    GOC_OP_LOCK,
    GOC_OP_DRAIN, /* an RWMutex's writer, whose turn it is, waits for the readers to leave */
    GOC_OP_READ_LOCK,
    GOC_OP_READ,
    GOC_OP_WRITE,
    GOC_OP_SLEEP,
    GOC_OP_COUNT
};

/* One goroutine in one queue. A select is in several. */
struct goc_waiter {
    const struct goc_g *g;
    struct goc_resource *resource;
    struct goc_waiter *next;      /* in the resource's queue */
    struct goc_waiter *next_case; /* of the goroutine */
    cf_addr sudog;
    cf_addr next_sudog;
    cf_addr value; /* the address of what a blocked sender sends; else 0 */
    enum goc_wait_op op;
    bool queued;
};

/* An operation that ends other goroutines' waits. */
enum goc_release_op {
    GOC_RELEASE_UNLOCK,
    GOC_RELEASE_READ_UNLOCK,
    GOC_RELEASE_DONE,
    GOC_RELEASE_SEND,
    GOC_RELEASE_RECEIVE,
    GOC_RELEASE_CLOSE,
    GOC_RELEASE_COUNT
};

/* Why a goroutine is taken for an owner, from the weakest reason to the strongest. */
enum goc_evidence {
    GOC_EVIDENCE_POSSIBLE, /* on some paths to its pc, a frame has called Lock and not Unlock */
    GOC_EVIDENCE_LOCKED,   /* a frame has called Lock, and has no Unlock for it */
    GOC_EVIDENCE_AHEAD,    /* a frame has yet to reach the releasing call */
    GOC_EVIDENCE_BETWEEN,  /* a frame is between its Lock and Unlock calls */
    GOC_EVIDENCE_DEFERRED, /* a deferred call that has not run yet releases it */
    GOC_EVIDENCE_RECORDED, /* the C library has noted its thread */
};

/* A goroutine with a pending release: it holds a lock, owes a Done, or is going to use the other end of a channel. */
struct goc_wait_owner {
    const struct goc_g *g;
    struct goc_resource *resource;
    struct goc_wait_owner *next;       /* of the resource */
    struct goc_wait_owner *next_owned; /* of the goroutine */
    enum goc_release_op release;
    enum goc_evidence evidence;
    struct goc_call call; /* the Lock, the call ahead, or else the frame that deferred it */
    bool at_lock;         /* `call` is the Lock */
    bool inferred;        /* by elimination, not shown by the code: a deadlock through it is only likely */
};

struct goc_weighted {
    int64_t size;
    int64_t used;
};

/* Something that at least one goroutine waits on. */
struct goc_resource {
    enum goc_wait_kind kind;
    uint32_t index; /* in goc_waits */
    cf_addr addr;   /* 0 for nil channels and empty selects, which are one resource each */
    struct goc_waiter *waiters;
    struct goc_waiter *last_waiter;
    size_t waiter_count;
    struct goc_wait_owner *owners;          /* NULL if unknown. A channel has them only in a deadlock. */
    struct goc_wait_owner *possible_owners; /* of a lock whose owner is unknown */
    int64_t due;    /* when its own timer or I/O deadline ends the wait, on the runtime's clock; else 0 */
    int64_t period; /* of a ticker */
    bool has_timer; /* of a channel; the timer is stopped if `due` is 0 */
    bool in_deadlock;
    bool changing_hands; /* of a lock: a running goroutine is taking or releasing it, or a timer is going to */
    bool released_by_timer;
    bool has_several; /* waiters; only for filling the queues */
    union {
        struct goc_channel channel;
        struct goc_mutex mutex; /* of a Once too */
        struct goc_rwmutex rwmutex;
        struct goc_wait_group group;
        struct goc_cond cond;
        struct goc_poll poll;
        uint64_t thread; /* that holds a C mutex, or is joined */
        struct goc_weighted weighted;
    };
};

/* One goroutine's part in the waits. */
struct goc_blocked {
    struct goc_waiter *cases; /* NULL if it waits on nothing known */
    struct goc_wait_owner *owned;
    bool parked; /* `cases` is all that it waits on, and it is not being woken */
    bool selects;
    bool uses_both_ends; /* it waits on a channel, and has the opposite operation on it ahead */
};

typedef CF_VEC(const struct goc_g *) goc_g_list;

struct goc_deadlock {
    goc_g_list members; /* by id, as are the victims */
    goc_g_list victims; /* stuck behind the members */
    bool likely;        /* a step of the cycle is inferred */
    bool cycle;         /* false if the members form no cycle, but the runtime found them all asleep */
};

struct goc_waits {
    CF_VEC(struct goc_resource *) resources; /* by kind */
    struct goc_blocked *blocked;             /* parallel to `gs` */
    const struct goc_g *gs;                  /* all goroutines */
    size_t g_count;
    CF_VEC(struct goc_deadlock) deadlocks;
    bool owners_incomplete; /* some code or stack could not be read, so the owner of a lock may have been missed */
    struct cf_map by_address;
    bool incomplete; /* what some goroutine waits on could not be read */
};

static inline size_t goc_g_index(const struct goc_waits *waits, const struct goc_g *g)
{
    return (size_t)(g - waits->gs);
}

static inline const struct goc_blocked *goc_blocked_of(const struct goc_waits *waits, const struct goc_g *g)
{
    return &waits->blocked[goc_g_index(waits, g)];
}

/* A Once is found at the address of its mutex. NULL, or a resource without waiters, if nobody waits there. */
static inline struct goc_resource *goc_resource_at(const struct goc_waits *waits, cf_addr addr)
{
    return cf_map_get(&waits->by_address, addr);
}

static inline bool goc_is_lock(const struct goc_resource *resource)
{
    return resource->kind == GOC_WAIT_MUTEX || resource->kind == GOC_WAIT_RWMUTEX || resource->kind == GOC_WAIT_ONCE;
}

/* Whether any goroutine that has it can end a wait on it, as with a channel. Those that will are its partners. */
static inline bool goc_takes_partners(const struct goc_resource *resource)
{
    return resource->kind == GOC_WAIT_CHANNEL || resource->kind == GOC_WAIT_COND ||
           resource->kind == GOC_WAIT_WEIGHTED || (resource->kind == GOC_WAIT_COROUTINE && resource->owners == NULL);
}

/* Whether `release` would let a goroutine that is blocked in `op` go on. */
bool goc_release_wakes(enum goc_release_op release, enum goc_wait_op op);

bool goc_waits_on(const struct goc_waits *waits, const struct goc_g *g, const struct goc_resource *resource);

/* The writer that waits for an RWMutex's readers to leave; NULL if there is none. */
const struct goc_g *goc_pending_writer(const struct goc_resource *resource);

/* "sync.Mutex" and the like; NULL for a kind that is not of package sync. */
const char *goc_sync_type_name(enum goc_wait_kind kind);

/* Links a copy into its resource's and its goroutine's lists. */
CF_MUST enum cf_status goc_add_owner(struct cf_arena *arena, struct goc_waits *waits,
                                     const struct goc_wait_owner *owner);
