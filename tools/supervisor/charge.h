/* A process in the supervisor's charge, and the children that work on it. */
#pragma once

#include "ballast.h"
#include "monitor.h"

#include "corefile/live/tracer.h"

/* What all charges share. */
struct crew {
    const struct settings *settings;
    int pipe[2];          /* for messages */
    CF_VEC(int) captures; /* the pids of those that are under way */
    struct ballast ballast;
    struct cf_arena arena;
};

struct charge {
    struct cf_tracee *tracee;
    struct monitor monitor;
    bool is_go;
    int sampler;          /* a pid, or 0 */
    int64_t next_sampler; /* when one may be started */
    int holder;           /* the capture for which it is held, or 0 */
    int last_holder;
    int64_t held_since;
    const struct condition *condition; /* for which it is being stopped; NULL if a signal asked */
};

/* Makes the tracee's `context` a charge, or starts that anew after an exec. It stays NULL when out of memory. */
void charge_begin(struct cf_tracee *tracee);
void charge_end(struct cf_tracee *tracee);

/* Does what is due. Gives the time at which to call it again. */
int64_t charge_tend(struct crew *crew, struct charge *charge, int64_t now);

/* Does nothing unless it runs and is Go. `condition` may be NULL. */
void charge_dump(struct charge *charge, const struct condition *condition);

/* For CF_EVENT_HELD. */
void charge_capture(struct crew *crew, struct charge *charge);

/* These two pass over what concerns another charge. */
void charge_take_message(struct charge *charge, const struct message *message);
void charge_note_end_of(struct charge *charge, int pid);
