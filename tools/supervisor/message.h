/* What the supervisor's own children tell it, through one pipe. A write of this size is never split. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <unistd.h>

enum message_kind {
    MESSAGE_RELEASE,     /* a capture no longer needs its process held */
    MESSAGE_FALSE_ALARM, /* the paused process had no deadlock */
    MESSAGE_SAMPLE
};

struct message {
    enum message_kind kind;
    int sender;
    uint64_t heap_bytes;
    uint64_t goroutines;
    bool deadlocked;
};

static inline bool send_message(int pipe, struct message message)
{
    message.sender = getpid();
    return write(pipe, &message, sizeof message) == (ssize_t)sizeof message;
}
