/* The summary of a function: the calls in it that act on locks, WaitGroups and channels, and their net effect. */
#pragma once

#include "analyzer/analysis/waits/model/model.h"
#include "analyzer/dataflow/flow.h"

/* The first ones equal those of goc_release_op, so that either converts to the other. */
enum goc_action {
    GOC_DO_UNLOCK = GOC_RELEASE_UNLOCK,
    GOC_DO_READ_UNLOCK = GOC_RELEASE_READ_UNLOCK,
    GOC_DO_DONE = GOC_RELEASE_DONE,
    GOC_DO_SEND = GOC_RELEASE_SEND,
    GOC_DO_RECEIVE = GOC_RELEASE_RECEIVE,
    GOC_DO_CLOSE = GOC_RELEASE_CLOSE,
    GOC_DO_LOCK,
    GOC_DO_READ_LOCK,
    GOC_DO_ADD,
    GOC_DO_SELECT,
    GOC_DO_GO,
    GOC_DO_STORE,   /* overwrites a pointer outside the frame; the object is its old value */
    GOC_DO_UNKNOWN, /* a call through a func value or an interface */
};

enum {
    GOC_LOCKS = 1 << GOC_DO_LOCK | 1 << GOC_DO_READ_LOCK,
    GOC_UNLOCKS = 1 << GOC_DO_UNLOCK | 1 << GOC_DO_READ_UNLOCK,
    GOC_GROUP_ACTIONS = 1 << GOC_DO_DONE | 1 << GOC_DO_ADD,
    GOC_CHANNEL_ACTIONS = 1 << GOC_DO_SEND | 1 << GOC_DO_RECEIVE | 1 << GOC_DO_CLOSE | 1 << GOC_DO_SELECT,
    GOC_SEARCH_DEEP = 1 << (GOC_DO_UNKNOWN + 1), /* no action: look through all of the program's own callees */
};

static inline bool goc_action_in(enum goc_action action, unsigned set)
{
    return (set >> action & 1) != 0;
}

struct goc_code_event {
    enum goc_action action;
    struct goc_symbol object;
    uint32_t insn;            /* the call */
    bool uncertain;           /* the callee does it on some paths only */
    bool in_helper;           /* the call is not of the primitive itself */
    bool deferred;            /* `insn` only defers it */
    bool runs_defers;         /* an unknown call that is one of the function's deferred ones */
    cf_addr taken_at;         /* of a lock: the call of the primitive, here or in a helper */
    struct goc_symbol callee; /* of GOC_DO_UNKNOWN */
};

struct goc_block_events {
    CF_VEC(struct goc_code_event) all;
    /* The fast path of an inlined Lock or Unlock has no call: it is the edge that passes by the slow one. */
    const struct goc_code_event *bypassed;
    uint32_t bypass_to;
};

/* One thing that calling a function does, in terms of its arguments. */
struct goc_call_effect {
    enum goc_action action;
    bool known; /* `object` is set; else only its offset into whatever it is part of */
    bool uncertain;
    struct goc_recipe object;
    struct goc_recipe callee; /* of GOC_DO_UNKNOWN */
    cf_addr taken_at;
};

struct goc_function {
    struct goc_func func;
    const struct goc_primitive *primitive; /* if it is one; then nothing below is set */
    struct goc_code *code;                 /* NULL if it could not be followed */
    struct goc_block_events *events;       /* parallel to the blocks */
    struct goc_lock_states *locks;
    CF_VEC(struct goc_call_effect) effects;
};

/* Where a call through a func value or an interface goes in one frame. */
struct goc_binding {
    struct goc_symbol callee;
    cf_addr target;
};

struct goc_bindings {
    CF_VEC(struct goc_binding) all;
};
