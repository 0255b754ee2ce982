/* Who waits on what, who could end each wait, and the cycles among them. */
#pragma once

#include "analyzer/analysis/names/names.h"
#include "analyzer/extract/stacks.h"
#include "analyzer/runtime/data/channel.h"
#include "analyzer/runtime/sync/parking.h"
#include "analyzer/runtime/sync/sync.h"
#include "analyzer/target/target.h"

/* Those up to the channel can have a name. */
enum goc_wait_kind {
    GOC_WAIT_MUTEX,
    GOC_WAIT_RWMUTEX,
    GOC_WAIT_ONCE,
    GOC_WAIT_GROUP,
    GOC_WAIT_COND,
    GOC_WAIT_CHANNEL,
    GOC_WAIT_NIL_CHANNEL,
    GOC_WAIT_EMPTY_SELECT,
    GOC_WAIT_SEMAPHORE,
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
    cf_addr value; /* that a sender holds out; else 0 */
    enum goc_wait_op op;
    bool queued;
};

/* What a goroutine is going to do that would end others' waits. */
enum goc_duty {
    GOC_DUTY_UNLOCK,
    GOC_DUTY_READ_UNLOCK,
    GOC_DUTY_DONE,
    GOC_DUTY_SEND,
    GOC_DUTY_RECEIVE,
    GOC_DUTY_CLOSE,
    GOC_DUTY_COUNT
};

enum goc_evidence {
    GOC_EVIDENCE_POSSIBLE, /* on some paths to where it stands, a frame has called Lock and not Unlock */
    GOC_EVIDENCE_LOCKED,   /* a frame has called Lock, and has no Unlock for it */
    GOC_EVIDENCE_AHEAD,    /* a frame has the call still before it */
    GOC_EVIDENCE_BETWEEN,  /* a frame is between its Lock and Unlock calls */
    GOC_EVIDENCE_DEFERRED,
};

struct goc_wait_holder {
    const struct goc_g *g;
    struct goc_resource *resource;
    struct goc_wait_holder *next;      /* of the resource */
    struct goc_wait_holder *next_duty; /* of the goroutine */
    enum goc_duty duty;
    enum goc_evidence evidence;
    struct goc_call call; /* the Lock, the call ahead, or else the frame that deferred it */
    bool at_lock;         /* `call` is the Lock */
};

/* Something that at least one goroutine waits on. */
struct goc_resource {
    enum goc_wait_kind kind;
    uint32_t index; /* in goc_waits */
    cf_addr addr;   /* 0 for nil channels and empty selects, which are one resource each */
    struct goc_waiter *waiters;
    struct goc_waiter *last_waiter;
    size_t waiter_count;
    struct goc_wait_holder *holders;  /* none means unknown. A channel has them only in a deadlock. */
    struct goc_wait_holder *suspects; /* possible holders of a lock that has no known one */
    const struct goc_name *name;      /* this and `context` are set by goc_name_waits; NULL if none was found */
    cf_addr context;                  /* whose Done channel it is */
    int64_t due;                      /* when a timer or deadline ends the wait, on the runtime's clock; else 0 */
    int64_t period;                   /* of a ticker */
    bool has_timer;                   /* a channel has one, which is stopped if `due` is 0 */
    bool in_deadlock;
    union {
        struct goc_channel channel;
        struct goc_mutex mutex; /* of a Once too */
        struct goc_rwmutex rwmutex;
        struct goc_wait_group group;
        struct goc_cond cond;
        struct goc_poll poll;
    };
};

struct goc_blocked {
    struct goc_waiter *cases; /* NULL if it waits on nothing known */
    struct goc_wait_holder *duties;
    bool settled; /* `cases` is all that it waits on, and it is not being woken */
    bool selects;
};

typedef CF_VEC(const struct goc_g *) goc_g_list;

struct goc_deadlock {
    goc_g_list members; /* by id, as are the victims */
    goc_g_list victims; /* stuck behind the members */
    bool cycle;         /* else the runtime found all goroutines asleep, and these are they */
};

struct goc_waits {
    CF_VEC(struct goc_resource *) resources; /* by kind */
    struct goc_blocked *blocked;             /* parallel to goc_goroutines(rt)->gs */
    const struct goc_g *gs;
    CF_VEC(struct goc_deadlock) deadlocks;
    struct cf_map by_address;
};

/* Computed on first use. NULL without a runtime, or when out of memory. */
const struct goc_waits *goc_waits(struct goc_target *target);

/* The same, with the names and contexts, which only a full report needs. */
const struct goc_waits *goc_name_waits(struct goc_target *target);

static inline struct goc_blocked *goc_blocked_of(const struct goc_waits *waits, const struct goc_g *g)
{
    return &waits->blocked[g - waits->gs];
}

static inline bool goc_is_lock(const struct goc_resource *resource)
{
    return resource->kind == GOC_WAIT_MUTEX || resource->kind == GOC_WAIT_RWMUTEX || resource->kind == GOC_WAIT_ONCE;
}

/* Whether doing that would let `op` go on. */
bool goc_duty_serves(enum goc_duty duty, enum goc_wait_op op);

/* The writer that waits for an RWMutex's readers to leave; NULL if there is none. */
const struct goc_g *goc_pending_writer(const struct goc_resource *resource);

/* "chan main.Job", "sync.Mutex", ...; NULL if it has none or that is unknown. */
const char *goc_resource_type(struct goc_runtime *rt, const struct goc_resource *resource);
