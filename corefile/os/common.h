/* Pieces that several systems' tables share. W is the word size. */
#pragma once

#include "corefile/os/notes.h"

#include <elf.h>

#define R0_TO_R15 "r0 r1 r2 r3 r4 r5 r6 r7 r8 r9 r10 r11 r12 r13 r14 r15"
#define R0_TO_R31 R0_TO_R15 " r16 r17 r18 r19 r20 r21 r22 r23 r24 r25 r26 r27 r28 r29 r30 r31"
#define ARM_REGS "r0 r1 r2 r3 r4 r5 r6 r7 r8 r9 r10 r11 r12 sp lr pc cpsr"
#define ARM64_X0_TO_X29                                                                                                \
    "x0 x1 x2 x3 x4 x5 x6 x7 x8 x9 x10 x11 x12 x13 x14 x15 x16 x17 x18 x19 x20 x21 x22 x23 x24 x25 x26 x27 x28 x29"
#define ARM64_REGS ARM64_X0_TO_X29 " lr sp pc pstate"

/* The signals that have one number everywhere. */
#define COMMON_SIGNALS                                                                                                 \
    [1] = "SIGHUP", [2] = "SIGINT", [3] = "SIGQUIT", [4] = "SIGILL", [5] = "SIGTRAP", [6] = "SIGABRT", [8] = "SIGFPE", \
    [9] = "SIGKILL", [11] = "SIGSEGV", [13] = "SIGPIPE", [14] = "SIGALRM", [15] = "SIGTERM", [21] = "SIGTTIN",         \
    [22] = "SIGTTOU", [24] = "SIGXCPU", [25] = "SIGXFSZ", [26] = "SIGVTALRM", [27] = "SIGPROF", [28] = "SIGWINCH"

/* Those of System V, which Solaris and Linux on MIPS keep. */
#define SYSTEM_V_SIGNALS                                                                                               \
    NULL, "SIGHUP", "SIGINT", "SIGQUIT", "SIGILL", "SIGTRAP", "SIGABRT", "SIGEMT", "SIGFPE", "SIGKILL", "SIGBUS",      \
        "SIGSEGV", "SIGSYS", "SIGPIPE", "SIGALRM", "SIGTERM", "SIGUSR1", "SIGUSR2", "SIGCHLD", "SIGPWR", "SIGWINCH",   \
        "SIGURG", "SIGIO", "SIGSTOP", "SIGTSTP", "SIGCONT", "SIGTTIN", "SIGTTOU", "SIGVTALRM", "SIGPROF", "SIGXCPU",   \
        "SIGXFSZ"

/* `S` is the size of time_t, and `size` that of the struct. */
#define TIMESPEC(size, S, W)                                                                                           \
    {                                                                                                                  \
        "timespec", size,                                                                                              \
        {                                                                                                              \
            { "tv_sec", 0, S },                                                                                        \
            {                                                                                                          \
                "tv_nsec", S, W                                                                                        \
            }                                                                                                          \
        }                                                                                                              \
    }
