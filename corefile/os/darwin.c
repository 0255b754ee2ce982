/* Only for `gocore abi`: its cores are Mach-O files, which gocore does not read. */
#include "corefile/os/bsd.h"

static const char *const signals[] = { BSD_SIGNALS };

static const struct cf_signal_code codes[] = {
    { NULL, 0, "SI_USER", CF_SIGNAL_SENT },         { "SIGILL", 2, "ILL_ILLTRP", CF_SIGNAL_FAULT },
    { "SIGILL", 3, "ILL_PRVOPC", CF_SIGNAL_FAULT }, { "SIGILL", 4, "ILL_ILLOPN", CF_SIGNAL_FAULT },
    { "SIGILL", 5, "ILL_ILLADR", CF_SIGNAL_FAULT }, { "SIGFPE", 1, "FPE_FLTDIV", CF_SIGNAL_FAULT },
    { "SIGFPE", 2, "FPE_FLTOVF", CF_SIGNAL_FAULT }, { "SIGFPE", 3, "FPE_FLTUND", CF_SIGNAL_FAULT },
    { "SIGFPE", 4, "FPE_FLTRES", CF_SIGNAL_FAULT }, { "SIGFPE", 5, "FPE_FLTINV", CF_SIGNAL_FAULT },
    { "SIGFPE", 6, "FPE_FLTSUB", CF_SIGNAL_FAULT }, { "SIGFPE", 7, "FPE_INTDIV", CF_SIGNAL_FAULT },
    { "SIGFPE", 8, "FPE_INTOVF", CF_SIGNAL_FAULT }, { 0 },
};

static const struct cf_layout sigset = { "sigset", 4, { { "bits", 0, 4 } } };
static const struct cf_layout siginfo = { "siginfo", 104, { FREEBSD_SIGINFO_HEAD(8), { "si_band", 40, 8 } } };
static const struct cf_layout machine_amd64 = {
    "mcontext64", 712, { { "es", 0, 16 }, { "ss", 16, 168, CF_ROLE_REGISTERS }, { "fs", 184, 524 } }
};
static const struct cf_layout machine_arm64 = {
    "mcontext64", 816, { { "es", 0, 16 }, { "ss", 16, 272, CF_ROLE_REGISTERS }, { "ns", 288, 528 } }
};

#define TARGET(cpu)                                                                                                    \
    .os = &cf_darwin, .arch = &cf_##cpu, .sigset = &sigset, .siginfo = &siginfo, .stack = &cf_bsd_stack_64,            \
    .timespec = &cf_bsd_timespec_64, .machine_context = &machine_##cpu,                                                \
    .context = { "ucontext",                                                                                           \
                 56,                                                                                                   \
                 { { "uc_onstack", 0, 4 },                                                                             \
                   { "uc_sigmask", 4, 4, CF_ROLE_MASK },                                                               \
                   { "uc_stack", 8, 24, CF_ROLE_STACK },                                                               \
                   { "uc_link", 32, 8 },                                                                               \
                   { "uc_mcsize", 40, 8 },                                                                             \
                   { "uc_mcontext", 48, 8 } } }

static const struct cf_abi abis[] = {
    { TARGET(amd64),
      .context_regs = "rax rbx rcx rdx rdi rsi rbp rsp r8 r9 r10 r11 r12 r13 r14 r15 rip rflags cs fs gs" },
    { TARGET(arm64), .context_regs = ARM64_REGS,
      .go_difference = "Go's mcontext64 lacks the padding at its end, so it is 808 bytes." },
};

const struct cf_os cf_darwin = {
    .name = "darwin",
    .abis = abis,
    .abi_count = CF_COUNT(abis),
    .signals = signals,
    .signal_count = CF_COUNT(signals),
    .codes = codes,
    .stack_disabled = BSD_SS_DISABLE,
    .go_difference = "SI_USER is 0 here as in Go, which is what the kernel sends; the system's headers say 0x10001.",
};
