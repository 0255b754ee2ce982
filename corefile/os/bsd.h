/* What the BSDs have in common. W is the word size. */
#pragma once

#include "corefile/os/common.h"

#define BSD_SIGNALS                                                                                                    \
    COMMON_SIGNALS, [7] = "SIGEMT", [10] = "SIGBUS", [12] = "SIGSYS", [16] = "SIGURG", [17] = "SIGSTOP",               \
                    [18] = "SIGTSTP", [19] = "SIGCONT", [20] = "SIGCHLD", [23] = "SIGIO", [29] = "SIGINFO",            \
                    [30] = "SIGUSR1", [31] = "SIGUSR2"

/* Register orders that NetBSD and OpenBSD share. */
#define NETBSD_AMD64_GENERAL "rdi rsi rdx rcx r8 r9 r10 r11 r12 r13 r14 r15 rbp rbx rax"
#define NETBSD_AMD64_REGS NETBSD_AMD64_GENERAL " gs fs es ds trapno err rip cs rflags rsp ss"
#define NETBSD_386_REGS "eax ecx edx ebx esp ebp esi edi eip eflags cs ss ds es fs gs"

/* The start of a siginfo on FreeBSD and DragonFly. */
#define FREEBSD_SIGINFO_HEAD(W)                                                                                        \
    { "si_signo", 0, 4, CF_ROLE_SIGNAL }, { "si_errno", 4, 4, CF_ROLE_ERROR }, { "si_code", 8, 4, CF_ROLE_CODE },      \
        { "si_pid", 12, 4, CF_ROLE_PID }, { "si_uid", 16, 4, CF_ROLE_UID }, { "si_status", 20, 4 },                    \
        { "si_addr", 24, W, CF_ROLE_ADDRESS },                                                                         \
    {                                                                                                                  \
        "si_value", 24 + (W), W                                                                                        \
    }

/* The siginfo of NetBSD and OpenBSD, whose union starts at `U`. */
#define NETBSD_SIGINFO(size, U, W)                                                                                     \
    {                                                                                                                  \
        "siginfo", size,                                                                                               \
        {                                                                                                              \
            { "si_signo", 0, 4, CF_ROLE_SIGNAL }, { "si_code", 4, 4, CF_ROLE_CODE },                                   \
                { "si_errno", 8, 4, CF_ROLE_ERROR }, { "si_pid", U, 4, CF_ROLE_PID },                                  \
                { "si_uid", (U) + 4, 4, CF_ROLE_UID }, { "si_addr", U, W, CF_ROLE_ADDRESS },                           \
            {                                                                                                          \
                "si_trapno", (U) + (W), 4, CF_ROLE_TRAP                                                                \
            }                                                                                                          \
        }                                                                                                              \
    }

enum {
    BSD_SS_DISABLE = 4,
    BSD_SI_NOINFO = 32767
};

extern const struct cf_layout cf_bsd_sigset, cf_bsd_stack_32, cf_bsd_stack_64;
extern const struct cf_layout cf_bsd_timespec_64, cf_bsd_timespec_386, cf_bsd_timespec_arm;

/* The prstatus and prpsinfo notes of FreeBSD and DragonFly. Passes over other types. */
CF_MUST enum cf_status cf_bsd_read_procfs_note(struct cf_process *process, const struct cf_note *note);

/* For an owner spelled `prefix`@ID, that thread, which is added if the last one is another; else NULL. */
CF_MUST enum cf_status cf_bsd_note_thread(struct cf_process *process, const struct cf_note *note, const char *prefix,
                                          struct cf_thread **out);

CF_MUST enum cf_status cf_bsd_read_registers(const struct cf_process *process, const struct cf_note *note,
                                             struct cf_thread *thread);

/* The signal and its code from the process note of NetBSD and OpenBSD. */
void cf_bsd_read_signal(struct cf_process *process, const struct cf_note *note);
