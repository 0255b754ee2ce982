/* Holds all threads of a process still. They go on, with no signal lost, however gocore ends. */
#pragma once

#include "corefile/live/procfs.h"

struct cf_held_thread {
    int id;
    bool stopped; /* false if it is ending, or stuck in the kernel */
    int signal;   /* one that it was about to take; else 0 */
};

struct cf_pause {
    int pid;
    CF_VEC(struct cf_held_thread) threads;
};

/* Runs `work` while the process is paused, on a thread of its own, and gives its status. */
CF_MUST enum cf_status cf_while_paused(int pid, enum cf_status (*work)(void *context, const struct cf_pause *pause),
                                       void *context, struct cf_error *error, int64_t *nanoseconds);

/* For `work` to call. Gives the bytes of the note of that type, in `buffer`; none if the thread has no such set. */
struct cf_bytes cf_held_registers(const struct cf_held_thread *thread, uint32_t note_type, uint8_t *buffer,
                                  size_t size);

/* For `work` to call. Leaves `mask` as it is on failure. */
void cf_held_signal_mask(const struct cf_held_thread *thread, uint64_t *mask);
