/* Solaris and illumos, only for `gocore abi`: gocore does not read their cores. */
#include "corefile/os/bsd.h"

#define SIGNALS                                                                                                        \
    SYSTEM_V_SIGNALS, "SIGWAITING", "SIGLWP", "SIGFREEZE", "SIGTHAW", "SIGCANCEL", "SIGLOST", "SIGXRES", "SIGJVM1",    \
        "SIGJVM2"

static const char *const solaris_signals[] = { SIGNALS };
static const char *const illumos_signals[] = { SIGNALS, "SIGINFO" };

static const struct cf_signal_code codes[] = {
    { NULL, 0, "SI_USER", CF_SIGNAL_SENT },
    { NULL, -1, "SI_LWP", CF_SIGNAL_SENT_TO_THREAD },
    { NULL, -2, "SI_QUEUE", CF_SIGNAL_SENT },
    { NULL, -3, "SI_TIMER", CF_SIGNAL_KERNEL },
    { NULL, BSD_SI_NOINFO, "SI_NOINFO", CF_SIGNAL_UNKNOWN },
    { 0 },
};

static const struct cf_layout siginfo = { "siginfo",
                                          256,
                                          { { "si_signo", 0, 4, CF_ROLE_SIGNAL },
                                            { "si_code", 4, 4, CF_ROLE_CODE },
                                            { "si_errno", 8, 4, CF_ROLE_ERROR },
                                            { "si_pid", 16, 4, CF_ROLE_PID },
                                            { "si_addr", 16, 8, CF_ROLE_ADDRESS },
                                            { "si_uid", 24, 4, CF_ROLE_UID },
                                            { "si_trapno", 24, 4, CF_ROLE_TRAP } } };

#define TARGET(system)                                                                                                 \
    .os = &(system), .arch = &cf_amd64, .sigset = &cf_bsd_sigset, .siginfo = &siginfo, .stack = &cf_bsd_stack_64,      \
    .timespec = &cf_bsd_timespec_64,                                                                                   \
    .context_regs =                                                                                                    \
        "r15 r14 r13 r12 r11 r10 r9 r8 rdi rsi rbp rbx rdx rcx rax trapno err rip cs rflags rsp ss fs gs es ds",       \
    .context = { "ucontext",                                                                                           \
                 864,                                                                                                  \
                 { { "uc_flags", 0, 8 },                                                                               \
                   { "uc_link", 8, 8 },                                                                                \
                   { "uc_sigmask", 16, 16, CF_ROLE_MASK },                                                             \
                   { "uc_stack", 32, 24, CF_ROLE_STACK },                                                              \
                   { "uc_mcontext", 64, 752, CF_ROLE_REGISTERS } } }

static const struct cf_abi solaris = { TARGET(cf_solaris) };
static const struct cf_abi illumos = { TARGET(cf_illumos) };

#define SYSTEM(abi, names, first, last)                                                                                \
    .name = #abi, .abis = &(abi), .abi_count = 1, .signals = (names), .signal_count = CF_COUNT(names),                 \
    .first_realtime = (first), .last_realtime = (last), .codes = codes, .stack_disabled = 2,                           \
    .go_difference = "Go declares the siginfo union as the opaque __data, and reads the fault address from its start."

const struct cf_os cf_solaris = { SYSTEM(solaris, solaris_signals, 41, 72) };
const struct cf_os cf_illumos = { SYSTEM(illumos, illumos_signals, 42, 73) };
