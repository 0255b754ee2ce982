/* Goroutines as plain data, and their groups. */
#pragma once

#include "analyzer/query/query.h"
#include "analyzer/snapshot/printed.h"

enum goc_status {
    GOC_STATUS_UNKNOWN,
    GOC_STATUS_IDLE,
    GOC_STATUS_RUNNABLE,
    GOC_STATUS_RUNNING,
    GOC_STATUS_SYSCALL,
    GOC_STATUS_WAITING,
    GOC_STATUS_DEAD,
    GOC_STATUS_COPYSTACK,
    GOC_STATUS_PREEMPTED,
    GOC_STATUS_LEAKED,
    GOC_STATUS_COUNT,
};

struct goc_label {
    const char *key;
    const char *value;
};

struct goc_labels {
    CF_VEC(struct goc_label) all; /* by key */
};

/*
 * Equal stacks share one pointer, and so do equal wait reasons and go statements: groups are made by comparing those.
 * `stack`, `creator`, `start` and `labels` are never NULL.
 */
struct goc_goroutine {
    uint64_t id;             /* 0 in a profile, which has none */
    uint64_t parent_id;      /* 0 if unknown, as before Go 1.21 */
    const char *wait_reason; /* as the traceback spells it; NULL unless it waits */
    int64_t waited;          /* at least so many nanoseconds; 0 if unknown */
    int64_t thread_id;
    const struct goc_stack *stack;
    const struct goc_call *creator; /* its go statement */
    const struct goc_call *start;   /* the function that it was started with */
    const struct goc_labels *labels;
    const struct goc_g *g; /* the runtime's record, for analyses that read memory; NULL if the source has none */
    const struct goc_printed *printed; /* NULL unless it is from a traceback */
    enum goc_status status;
    bool system; /* the runtime's own, by the traceback's rule */
    bool locked_to_thread;
    bool has_thread;
};

/* Goroutines with the same stack, state and go statement. */
struct goc_stack_group {
    const struct goc_stack *stack;
    const struct goc_call *waiting_call;          /* goc_waiting_call of the stack */
    CF_VEC(const struct goc_goroutine *) members; /* by id; it cannot grow */
    int64_t longest_wait;
    uint64_t parent_id; /* 0 unless all members have the same */
    bool has_labels;    /* some member has */
};

typedef CF_VEC(struct goc_stack_group *) goc_group_list;

struct goc_goroutine_list {
    const struct goc_goroutine *items; /* by id */
    size_t len;
    size_t total;          /* of the process; more than `len` if only some were asked for */
    bool incomplete;       /* the source has lost others */
    goc_group_list groups; /* the program's first; then the largest first, or in a text the longest wait */
    const struct goc_stack_group **group_of; /* parallel to `items` */
};

/* A producer's last step: fills `groups` and `group_of` from `items`. */
CF_MUST enum cf_status goc_group_goroutines(struct goc_query *query, struct goc_goroutine_list *list);

/* The group of `*member` alone. It points to `member`. */
struct goc_stack_group goc_group_of_one(const struct goc_goroutine **member);

/* NULL if there is none. */
const struct goc_goroutine *goc_goroutine_by_id(const struct goc_goroutine_list *list, uint64_t id);

/* "waiting", "runnable", ..., as the traceback spells it. */
const char *goc_status_name(enum goc_status status);

/* The wait reason, or else the status. */
const char *goc_state_name(const struct goc_goroutine *goroutine);
