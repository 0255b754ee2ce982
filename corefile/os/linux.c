#include "corefile/os/linux.h"

#include "corefile/os/bsd.h"

static const char *const signals[] = {
    COMMON_SIGNALS,   [7] = "SIGBUS",   [10] = "SIGUSR1", [12] = "SIGUSR2", [16] = "SIGSTKFLT",
    [17] = "SIGCHLD", [18] = "SIGCONT", [19] = "SIGSTOP", [20] = "SIGTSTP", [23] = "SIGURG",
    [29] = "SIGIO",   [30] = "SIGPWR",  [31] = "SIGSYS",
};

static const char *const mips_signals[] = { SYSTEM_V_SIGNALS };

/* clang-format off */
#define CODES(timer, message_queue, asynchronous_io) \
    { "SIGSEGV", 128, "SI_KERNEL", CF_SIGNAL_FAULT }, \
    { "SIGBUS", 128, "SI_KERNEL", CF_SIGNAL_FAULT }, \
    { "SIGTRAP", 128, "SI_KERNEL", CF_SIGNAL_FAULT }, \
    { NULL, 128, "SI_KERNEL", CF_SIGNAL_KERNEL }, \
    { NULL, 0, "SI_USER", CF_SIGNAL_SENT }, \
    { NULL, -1, "SI_QUEUE", CF_SIGNAL_SENT }, \
    { NULL, timer, "SI_TIMER", CF_SIGNAL_KERNEL }, \
    { NULL, message_queue, "SI_MESGQ", CF_SIGNAL_KERNEL }, \
    { NULL, asynchronous_io, "SI_ASYNCIO", CF_SIGNAL_KERNEL }, \
    { NULL, -5, "SI_SIGIO", CF_SIGNAL_KERNEL }, \
    { NULL, -6, "SI_TKILL", CF_SIGNAL_SENT_TO_THREAD }, \
    { "SIGSEGV", 3, "SEGV_BNDERR", CF_SIGNAL_FAULT }, \
    { "SIGSEGV", 4, "SEGV_PKUERR", CF_SIGNAL_FAULT }, \
    { "SIGSEGV", 8, "SEGV_MTEAERR", CF_SIGNAL_FAULT }, \
    { "SIGSEGV", 9, "SEGV_MTESERR", CF_SIGNAL_FAULT }, \
    { "SIGSEGV", 10, "SEGV_CPERR", CF_SIGNAL_FAULT }, \
    { "SIGBUS", 4, "BUS_MCEERR_AR", CF_SIGNAL_FAULT }, \
    { "SIGBUS", 5, "BUS_MCEERR_AO", CF_SIGNAL_KERNEL }, \
    { "SIGTRAP", 3, "TRAP_BRANCH", CF_SIGNAL_FAULT }, \
    { "SIGTRAP", 4, "TRAP_HWBKPT", CF_SIGNAL_FAULT }, \
    { "SIGSYS", 1, "SYS_SECCOMP", CF_SIGNAL_FAULT }, \
    { 0 }
/* clang-format on */

static const struct cf_signal_code codes[] = { CODES(-2, -3, -4) };
static const struct cf_signal_code mips_codes[] = { CODES(-3, -4, -2) };

#define SIGINFO(W, error_at, code_at)                                                                                  \
    {                                                                                                                  \
        "siginfo", 128,                                                                                                \
        {                                                                                                              \
            { "si_signo", 0, 4, CF_ROLE_SIGNAL }, { "si_errno", error_at, 4, CF_ROLE_ERROR },                          \
                { "si_code", code_at, 4, CF_ROLE_CODE }, { "si_addr", 8 + (W), W, CF_ROLE_ADDRESS },                   \
                { "si_pid", 8 + (W), 4, CF_ROLE_PID },                                                                 \
            {                                                                                                          \
                "si_uid", 12 + (W), 4, CF_ROLE_UID                                                                     \
            }                                                                                                          \
        }                                                                                                              \
    }
#define STACK(W)                                                                                                       \
    {                                                                                                                  \
        "stack_t", 3 * (W),                                                                                            \
        {                                                                                                              \
            { "ss_sp", 0, W, CF_ROLE_ADDRESS }, { "ss_flags", W, 4, CF_ROLE_FLAGS },                                   \
            {                                                                                                          \
                "ss_size", 2 * (W), W, CF_ROLE_SIZE                                                                    \
            }                                                                                                          \
        }                                                                                                              \
    }

static const struct cf_layout sigset = { "sigset", 8, { { "sig", 0, 8 } } };
static const struct cf_layout siginfo_32 = SIGINFO(4, 4, 8);
static const struct cf_layout siginfo_64 = SIGINFO(8, 4, 8);
static const struct cf_layout mips_sigset = { "sigset", 16, { { "sig", 0, 16 } } };
static const struct cf_layout mips_siginfo_32 = SIGINFO(4, 8, 4);
static const struct cf_layout mips_siginfo_64 = SIGINFO(8, 8, 4);
static const struct cf_layout stack_32 = STACK(4);
static const struct cf_layout stack_64 = STACK(8);
static const struct cf_layout timespec_32 = TIMESPEC(8, 4, 4);
static const struct cf_layout timespec_64 = TIMESPEC(16, 8, 8);

#define TARGET(cpu, bits)                                                                                              \
    .os = &cf_linux, .arch = &cf_##cpu, .sigset = &sigset, .siginfo = &siginfo_##bits, .stack = &stack_##bits,         \
    .timespec = &timespec_##bits
#define UCONTEXT_HEAD(W)                                                                                               \
    { "uc_flags", 0, W }, { "uc_link", W, W },                                                                         \
    {                                                                                                                  \
        "uc_stack", 2 * (W), 3 * (W), CF_ROLE_STACK                                                                    \
    }

#define PPC64_REGS R0_TO_R31 " nip msr orig_r3 ctr lr xer ccr"
#define RISCV_REGS "pc ra sp gp tp t0 t1 t2 s0 s1 a0 a1 a2 a3 a4 a5 a6 a7 s2 s3 s4 s5 s6 s7 s8 s9 s10 s11 t3 t4 t5 t6"
#define TIME64_DIFFERENCE                                                                                              \
    "Since 1.26 Go calls this timespec timespec32; its own timespec has 64-bit members, for the time64 system calls."

/* Kernels built for transactional memory put a second context before the siginfo. */
#define PPC64                                                                                                          \
    .note_regs = PPC64_REGS, .context_regs = PPC64_REGS,                                                               \
    .context = { "ucontext",                                                                                           \
                 1696,                                                                                                 \
                 { UCONTEXT_HEAD(8),                                                                                   \
                   { "uc_sigmask", 40, 8, CF_ROLE_MASK },                                                              \
                   { "uc_mcontext.gp_regs", 232, 384, CF_ROLE_REGISTERS },                                             \
                   { "uc_mcontext.gp_regs.trap", 552, 8, CF_ROLE_TRAP },                                               \
                   { "uc_mcontext.gp_regs.dar", 560, 8 },                                                              \
                   { "uc_mcontext.gp_regs.dsisr", 568, 8, CF_ROLE_ERROR } } },                                         \
    .frame = { CF_FRAME_INFO_FOLLOWS, .context = 128, .info = 1840 }, .page_fault_trap = 0x300

/* MIPS took its numbers and structs from IRIX, so it counts as a system of its own. */
static const struct cf_os linux_mips;

#define MIPS(cpu, bits)                                                                                                \
    .os = &linux_mips, .arch = &cf_##cpu, .sigset = &mips_sigset, .siginfo = &mips_siginfo_##bits,                     \
    .stack = &cf_bsd_stack_##bits, .timespec = &timespec_##bits, .frame = { .info = 24, .context = 152 }
#define SKIP_8_WORDS "        "
/* The context has 64 bits for each register, of which the half at `low` counts. */
#define MIPS32(low)                                                                                                    \
    .note_regs = "      " R0_TO_R31 " lo hi pc",                                                                       \
    .context_regs = "pc  r0  r1  r2  r3  r4  r5  r6  r7  r8  r9  r10  r11  r12  r13  r14  r15  r16  r17  r18  r19  "   \
                    "r20  r21  r22  r23  r24  r25  r26  r27  r28  r29  r30  r31",                                      \
    .context = { "ucontext",                                                                                           \
                 632,                                                                                                  \
                 { UCONTEXT_HEAD(4),                                                                                   \
                   { "uc_mcontext", 24, 592 },                                                                         \
                   { "uc_mcontext.sc_pc (low half)", 32 + (low), 260, CF_ROLE_REGISTERS },                             \
                   { "uc_sigmask", 616, 16, CF_ROLE_MASK } } },                                                        \
    .go_difference = TIME64_DIFFERENCE
#define MIPS64                                                                                                         \
    .note_regs = R0_TO_R31 " lo hi pc",                                                                                \
    .context_regs = R0_TO_R31 SKIP_8_WORDS SKIP_8_WORDS SKIP_8_WORDS SKIP_8_WORDS " hi hi1 hi2 hi3 lo lo1 lo2 lo3 pc", \
    .context = { "ucontext",                                                                                           \
                 656,                                                                                                  \
                 { UCONTEXT_HEAD(8),                                                                                   \
                   { "uc_mcontext", 40, 600, CF_ROLE_REGISTERS },                                                      \
                   { "uc_sigmask", 640, 16, CF_ROLE_MASK } } },                                                        \
    .go_difference = "Go's ucontext has only the first word of uc_sigmask."

static const struct cf_abi abis[] = {
    {
        TARGET(amd64, 64),
        .note_regs = "r15 r14 r13 r12 rbp rbx r11 r10 r9 r8 rax rcx rdx rsi rdi orig_rax rip cs rflags rsp ss fs_base "
                     "gs_base ds es fs gs",
        .context_regs = "r8 r9 r10 r11 r12 r13 r14 r15 rdi rsi rbp rbx rdx rax rcx rsp rip rflags",
        .context = { "ucontext",
                     304,
                     { UCONTEXT_HEAD(8),
                       { "uc_mcontext", 40, 256, CF_ROLE_REGISTERS },
                       { "uc_mcontext.err", 192, 8, CF_ROLE_ERROR },
                       { "uc_mcontext.trapno", 200, 8, CF_ROLE_TRAP },
                       { "uc_mcontext.cr2", 216, 8 },
                       { "uc_sigmask", 296, 8, CF_ROLE_MASK } } },
        .frame = { .context = 8, .info = 312 },
        .page_fault_trap = 14,
    },
    {
        TARGET(386, 32),
        .note_regs = "ebx ecx edx esi edi ebp eax ds es fs gs orig_eax eip cs eflags esp ss",
        .context_regs = "gs fs es ds edi esi ebp esp ebx edx ecx eax trapno err eip cs eflags",
        .context = { "ucontext",
                     116,
                     { UCONTEXT_HEAD(4),
                       { "uc_mcontext", 20, 88, CF_ROLE_REGISTERS },
                       { "uc_mcontext.trapno", 68, 4, CF_ROLE_TRAP },
                       { "uc_mcontext.err", 72, 4, CF_ROLE_ERROR },
                       { "uc_mcontext.cr2", 104, 4 },
                       { "uc_sigmask", 108, 8, CF_ROLE_MASK } } },
        .frame = { .info = 16, .context = 144 },
        .page_fault_trap = 14,
        .go_difference = TIME64_DIFFERENCE,
    },
    {
        TARGET(arm64, 64), .note_regs = ARM64_REGS, .context_regs = ARM64_REGS,
        .context = { "ucontext",
                     4560,
                     { UCONTEXT_HEAD(8),
                       { "uc_sigmask", 40, 8, CF_ROLE_MASK },
                       { "uc_mcontext.fault_address", 176, 8 },
                       { "uc_mcontext.regs", 184, 272, CF_ROLE_REGISTERS },
                       { "esr_context.magic", 992, 4, CF_ROLE_TRAP },
                       { "esr_context.esr", 1000, 8, CF_ROLE_ERROR } } },
        .frame = { .info = 0, .context = 128 },
        .page_fault_trap = 0x45535201, /* ESR_MAGIC: that record follows the floating-point one after a fault */
    },
    {
        TARGET(arm, 32),
        .note_regs = ARM_REGS,
        .context_regs = ARM_REGS,
        .context = { "ucontext",
                     744,
                     { UCONTEXT_HEAD(4),
                       { "uc_mcontext.trap_no", 20, 4, CF_ROLE_TRAP },
                       { "uc_mcontext.error_code", 24, 4, CF_ROLE_ERROR },
                       { "uc_mcontext.r0", 32, 68, CF_ROLE_REGISTERS },
                       { "uc_mcontext.fault_address", 100, 4 },
                       { "uc_sigmask", 104, 8, CF_ROLE_MASK } } },
        .frame = { .info = 0, .context = 128 },
        .page_fault_trap = 14,
        .go_difference = TIME64_DIFFERENCE,
    },
    { TARGET(ppc64le, 64), PPC64 },
    { TARGET(ppc64, 64), PPC64 },
    { MIPS(mips, 32), MIPS32(4) },
    { MIPS(mipsle, 32), MIPS32(0) },
    { MIPS(mips64, 64), MIPS64 },
    { MIPS(mips64le, 64), MIPS64 },
    {
        TARGET(s390x, 64),
        .note_regs = "pswm pswa " R0_TO_R15,
        .context_regs = "pswm pswa " R0_TO_R15,
        .context = { "ucontext",
                     512,
                     { UCONTEXT_HEAD(8),
                       { "uc_mcontext", 40, 344, CF_ROLE_REGISTERS },
                       { "uc_sigmask", 384, 8, CF_ROLE_MASK } } },
        .frame = { .info = 168, .context = 296 },
    },
    {
        TARGET(riscv64, 64),
        .note_regs = RISCV_REGS,
        .context_regs = RISCV_REGS,
        .context = { "ucontext",
                     960,
                     { UCONTEXT_HEAD(8),
                       { "uc_sigmask", 40, 8, CF_ROLE_MASK },
                       { "uc_mcontext", 176, 784, CF_ROLE_REGISTERS } } },
        .frame = { .info = 0, .context = 128 },
    },
    {
        TARGET(loong64, 64),
        .note_regs = R0_TO_R31 " orig_a0 era badv",
        .context_regs = "era " R0_TO_R31,
        .context = { "ucontext",
                     448,
                     { UCONTEXT_HEAD(8),
                       { "uc_sigmask", 40, 8, CF_ROLE_MASK },
                       { "uc_mcontext", 176, 272, CF_ROLE_REGISTERS } } },
        .frame = { .info = 0, .context = 128 },
    },
};

/* A debugger that stops a process leaves its own signal in the notes, which killed nothing. */
static bool is_fatal(const struct cf_process *process, int signal)
{
    const char *name = cf_signal_name(process->abi->os, signal);
    if (process->origin == CF_ORIGIN_KERNEL)
        return signal != 0;
    return process->origin == CF_ORIGIN_GCORE && name != NULL &&
           strstr("SIGQUIT SIGILL SIGABRT SIGBUS SIGFPE SIGSEGV SIGXCPU SIGXFSZ SIGSYS", name) != NULL;
}

static enum cf_status read_thread(struct cf_process *process, const struct cf_note *note)
{
    struct cf_linux_notes at = cf_linux_notes(process->abi->arch);
    int signal = (int)cf_note_int(process, note, CF_LINUX_CURRENT_SIGNAL, 2);
    if (process->threads.len == 0 && is_fatal(process, signal))
        process->signal.number = signal;
    CF_TRY(
        cf_process_add_thread(process, cf_note_int(process, note, at.thread_id, 4), cf_note_from(note, at.registers)));
    struct cf_thread *thread = cf_process_last_thread(process);
    /* gocore writes zeros for a thread that it did not stop. */
    thread->has_regs = thread->regs.pc != 0 || cf_regs_get(&thread->regs, process->abi->arch->sp_reg) != 0;
    /* Debuggers leave these zero. The notes hold one word of each, so half the signals of a 32-bit process. */
    thread->has_signal_sets = process->origin != CF_ORIGIN_GCORE && process->origin != CF_ORIGIN_DELVE;
    size_t word = process->abi->arch->word_size;
    thread->pending = cf_sigset_decode(process->abi, cf_bytes_slice(note->contents, at.pending, word));
    thread->blocked = cf_sigset_decode(process->abi, cf_bytes_slice(note->contents, at.blocked, word));
    return CF_OK;
}

static enum cf_status read_process(struct cf_process *process, const struct cf_note *note)
{
    struct cf_linux_notes at = cf_linux_notes(process->abi->arch);
    if (process->threads.len == 0 && process->origin == CF_ORIGIN_KERNEL)
        process->origin = CF_ORIGIN_GCORE; /* the kernel starts with a thread */
    process->pid = cf_note_int(process, note, at.pid, 4);
    process->name = cf_note_string(process, note, at.name, CF_LINUX_NAME_SIZE);
    process->arguments = cf_note_string(process, note, at.arguments, CF_LINUX_ARGUMENTS_SIZE);
    return CF_OK;
}

static enum cf_status read_signal(struct cf_process *process, const struct cf_note *note)
{
    struct cf_siginfo info = cf_siginfo_decode(process->abi, note->contents);
    if (process->threads.len == 1 && info.number != 0 && info.number == process->signal.number)
        process->signal = info;
    return CF_OK;
}

static enum cf_status read_files(struct cf_process *process, const struct cf_note *note)
{
    size_t word = process->abi->arch->word_size;
    struct cf_cursor ranges = cf_cursor_at(note->contents, 0, process->abi->arch->big_endian);
    uint64_t count = cf_cursor_uint(&ranges, word);
    uint64_t page_size = cf_cursor_uint(&ranges, word);
    if (count > cf_cursor_left(&ranges) / (3 * word))
        return CF_INVALID;
    size_t path_at = ranges.at + count * 3 * word;
    for (uint64_t i = 0; i < count; i++) {
        struct cf_mapped_file file = { .path = cf_bytes_string(note->contents, path_at) };
        if (file.path == NULL)
            return CF_INVALID;
        file.start = cf_cursor_uint(&ranges, word);
        file.end = cf_cursor_uint(&ranges, word);
        file.offset = cf_cursor_uint(&ranges, word) * page_size;
        path_at += strlen(file.path) + 1;
        CF_TRY(cf_process_add_file(process, file));
    }
    return CF_OK;
}

static bool is_linux_owner(const char *owner)
{
    return strcmp(owner, "CORE") == 0 || strcmp(owner, "LINUX") == 0 || owner[0] == '\0'; /* Delve names none */
}

static enum cf_status read_note(struct cf_process *process, const struct cf_note *note)
{
    if (!is_linux_owner(note->owner))
        return CF_OK;
    switch (note->type) {
    case NT_PRSTATUS:
        return read_thread(process, note);
    case NT_PRPSINFO:
        return read_process(process, note);
    case NT_SIGINFO:
        return read_signal(process, note);
    case NT_FILE:
        return read_files(process, note);
    case NT_AUXV:
        cf_process_read_auxv(process, note->contents, AT_EXECFN);
        return CF_OK;
    case NT_ARM_PAC_MASK:
        cf_process_read_pac_masks(process, note);
        return CF_OK;
    default:
        return CF_OK;
    }
}

/* Asked last, since Linux has no mark of its own. */
static bool wrote(const struct cf_core_outline *core)
{
    bool plain = core->os_abi == ELFOSABI_NONE || core->os_abi == ELFOSABI_LINUX || core->os_abi == ELFOSABI_ARM;
    return plain && (core->first.owner == NULL || strcmp(core->first.owner, "QNX") != 0);
}

#define LINUX(signal_names, signal_codes, last, more)                                                                  \
    .name = "linux", .abis = abis, .abi_count = CF_COUNT(abis), .signals = (signal_names),                             \
    .signal_count = CF_COUNT(signal_names), .first_realtime = 32, .last_realtime = (last), .codes = (signal_codes),    \
    .stack_disabled = 2, .go_difference = "Of the siginfo union Go describes only si_addr." more, .wrote = wrote,      \
    .read_note = read_note

const struct cf_os cf_linux = { LINUX(signals, codes, 64, "") };
static const struct cf_os linux_mips = { LINUX(mips_signals, mips_codes, 127,
                                               " Its SI_TIMER is -2, as on other CPUs.") };
