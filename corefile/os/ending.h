/* How a process ended, as its tracer saw it. A core of the kernel's has only a signal. */
#pragma once

#include "corefile/os/os.h"

/* These numbers are stored in cores. */
enum cf_ending_kind {
    CF_NOT_ENDED,
    CF_EXITED,
    CF_KILLED
};

struct cf_ending {
    enum cf_ending_kind kind;
    int exit_status;
    struct cf_siginfo signal; /* that killed it */
    int64_t thread_id;        /* that called exit, or took the signal; 0 if unknown */
    bool for_memory;          /* the kernel's OOM killer sent the signal */
};

/* In bytes; 0 if unknown. */
struct cf_memory_use {
    uint64_t resident;
    uint64_t limit;
    bool limit_is_cgroup; /* else it is the machine's memory */
};
