/* The signals that a traced process has taken, and those that its tracer passes on to it. */
#pragma once

#include "corefile/os/ending.h"

enum {
    CF_HOST_SIGNALS = 65
};

struct cf_delivery {
    struct cf_siginfo info; /* its number is 0 if there has been none */
    int thread;
    int64_t time;
    bool forwarded;
    bool merged;
};

/* Both are by signal number. */
struct cf_deliveries {
    struct cf_delivery latest[CF_HOST_SIGNALS];
    struct {
        int pid;
        unsigned uid;
    } senders[CF_HOST_SIGNALS]; /* of those that were forwarded */
};

/* Sends a signal that the tracer got. The process sees the original sender. */
void cf_forward_signal(struct cf_deliveries *deliveries, int pid, int signal, int sender_pid, unsigned sender_uid);

/* For a thread that has stopped to take `signal`. Gives the signal to deliver, which is 0 for a duplicate. */
int cf_note_delivery(struct cf_deliveries *deliveries, int thread, int signal);
