/*
 * Plays one generation's events as `go tool trace` will. That refuses a whole trace for one event whose cause is
 * missing, as when a thread died between changing a goroutine's state and writing that down.
 */
#pragma once

#include "analyzer/export/trace/wire.h"
#include "corefile/base/map.h"
#include "corefile/base/vec.h"

/* Numbered as in status events. */
enum goc_traced_status {
    GOC_G_GONE = 0,
    GOC_G_RUNNABLE,
    GOC_G_RUNNING,
    GOC_G_SYSCALL,
    GOC_G_WAITING,
    GOC_P_RUNNING = 1,
    GOC_P_IDLE,
    GOC_P_SYSCALL,
    GOC_P_ABANDONED,
};

struct goc_user_region {
    uint64_t task;
    uint64_t name; /* the id of a string, which holds for one generation */
};

/* A goroutine or a P. */
struct goc_traced {
    uint64_t id;
    uint64_t status;
    uint64_t sequence;
    unsigned ranges;                          /* a bit per kind of range that it is in */
    unsigned inherited_ranges;                /* and that it was in when the generation began */
    CF_VEC(struct goc_user_region) regions;   /* begun and not ended, outermost first */
    CF_VEC(struct goc_user_region) inherited; /* ended and not begun, innermost first */
    struct goc_timeline *timeline;            /* the thread that holds a P */
};

/* One thread's events. In these, the first argument is the time itself. */
struct goc_timeline {
    uint64_t thread;
    uint64_t start;
    CF_VEC(struct goc_event) events;
    size_t played;
    struct goc_traced *g;
    struct goc_traced *p;
};

struct goc_replay {
    struct cf_arena *arena;
    CF_VEC(struct goc_timeline) timelines;
    struct cf_map gs; /* struct goc_traced by id, as is the next */
    struct cf_map ps;
    uint64_t gc_sequence; /* 0 until a collection is seen */
    uint64_t first_gc_sequence;
    bool starts_in_gc;
    bool failed; /* memory ran out */
};

/* Batches must come by thread, and then by time. Each is read up to its last whole event. */
CF_MUST enum cf_status goc_replay_add(struct goc_replay *replay, const struct goc_batch *batch);

/* Advances each timeline's `played` as far as the causes of its events are there. */
CF_MUST enum cf_status goc_replay_run(struct goc_replay *replay);

/* Whether `next` begins in the state in which `previous` ended. Both have been run. */
bool goc_replay_follows(const struct goc_replay *previous, const struct goc_replay *next);
