/*
 * Traces processes for as long as they run, and holds one that is dying, or that was asked for, until it is released.
 * Signals and job control pass through. If the tracing thread ends, however it does, they run on.
 */
#pragma once

#include "corefile/live/deliveries.h"
#include "corefile/live/pause.h"

enum cf_tracee_state {
    CF_TRACEE_RUNS,
    CF_TRACEE_STOPPING, /* some of its threads are held */
    CF_TRACEE_HELD,
    CF_TRACEE_LEAVING /* it was held as it died, and has been released */
};

struct cf_traced_thread;

struct cf_tracee {
    int pid;
    enum cf_tracee_state state;
    struct cf_ending ending;
    struct cf_deliveries deliveries;
    void *context; /* the caller's */
    struct cf_tracee *next;

    CF_VEC(struct cf_traced_thread) threads;
    int64_t deadline; /* for its last thread to stop */
    bool held_dying;
    struct cf_arena arena;
};

/* A zeroed one traces nothing. */
struct cf_tracer {
    bool follows_children;
    struct cf_tracee *tracees;
    struct cf_tracee *gone; /* kept for the event that names it */
};

enum cf_event_kind {
    CF_EVENT_EXEC,
    CF_EVENT_DYING,     /* its first thread has stopped for good; the next event follows */
    CF_EVENT_HELD,      /* its `ending` tells whether it is dying */
    CF_EVENT_SUSPENDED, /* by job control */
    CF_EVENT_GONE
};

/* Children of the caller that are not traced have the last two kinds too, and are reaped. */
struct cf_event {
    enum cf_event_kind kind;
    int pid;
    struct cf_tracee *tracee; /* NULL if it is not traced */
    int signal;               /* that suspended or killed it */
    int exit_status;
};

CF_MUST enum cf_status cf_tracer_attach(struct cf_tracer *tracer, int pid, struct cf_error *error,
                                        struct cf_tracee **out);
void cf_tracer_fini(struct cf_tracer *tracer);

/* Never blocks. Call it until it is false: after each SIGCHLD, and every few milliseconds while a tracee is stopping.
 */
bool cf_tracer_next(struct cf_tracer *tracer, struct cf_event *out);

/* Asks for CF_EVENT_HELD of a tracee that runs. */
void cf_tracee_hold(struct cf_tracee *tracee);
void cf_tracee_release(struct cf_tracee *tracee);

/* The threads of a tracee that is held. */
CF_MUST enum cf_status cf_tracee_pause(const struct cf_tracee *tracee, struct cf_arena *arena, struct cf_pause *out);
